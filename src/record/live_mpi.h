/* The live records of MPI calls. Each is written by one thread, so the same call site, peer or
 * collective may have several records, which add up. */
#ifndef SONDE_RECORD_LIVE_MPI_H
#define SONDE_RECORD_LIVE_MPI_H

#include "record/live.h"
#include "record/mpi_terms.h"

enum {
    LIVE_CALLER = LIVE_FIRST_MPI,
    LIVE_SITE,
    LIVE_PEER,
    LIVE_COMM,
    LIVE_COLLECTIVE,
    LIVE_INSTANCES,
};

enum {
    LIVE_WAITED_PEERS = 8,
    LIVE_INSTANCE_SLOTS = 16384,
    LIVE_INSTANCE_RATE = 2000,  /* kept each second, by default, once a burst is spent */
    LIVE_INSTANCE_BURST = 8192, /* kept whatever their rate */
};

/* A thread that calls MPI, and the call that it is in. */
struct live_caller {
    struct live_record record;
    uint64_t since;      /* start of the call in progress; 0 between calls. Stored last */
    uint32_t site;       /* of that call, or of the last one */
    uint32_t comm;       /* likewise, or 0 */
    uint32_t peer_count; /* ranks that the call may be waiting for; the first few follow */
    uint32_t sending;    /* bit i: peers[i] is a destination, not a source */
    int32_t peers[LIVE_WAITED_PEERS]; /* world ranks, PEER_ANY or PEER_OUTSIDE */
};

/* Completed calls of one function from one place, in one region. */
struct live_site {
    struct live_record record;
    uint64_t count;
    uint64_t ticks;
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t barrier_ticks; /* the part of `ticks` in an inserted barrier */
    uint64_t sizes[SIZE_BUCKETS];
    uint64_t address; /* the return address, less the module's load bias */
    uint32_t module;  /* 0: the place is unknown, or sites were folded for lack of room */
    uint32_t region;
    uint32_t family; /* enum call_family */
    char call[44];
};

/* Traffic with one rank. For PEER_RMA, sent is put or accumulated, and received is fetched. */
struct live_peer {
    struct live_record record;
    int32_t peer;              /* a world rank, PEER_OUTSIDE or PEER_FOLDED */
    uint32_t traffic : 4;      /* enum peer_traffic */
    uint32_t region_line : 28; /* the region's offset divided by LIVE_ALIGN */
    uint64_t messages_sent, bytes_sent;
    uint64_t send_ticks; /* in blocking sends to it, and a share of waits that completed them */
    uint64_t messages_received, bytes_received;
    uint64_t receive_ticks;
};

struct live_comm {
    struct live_record record;
    uint64_t id;     /* the same in all members; COMM_WORLD for the world */
    uint64_t parent; /* its id, or 0 */
    int32_t rank, size;
    int32_t remote_size; /* 0 unless it is an intercommunicator */
    uint32_t dimensions; /* of a Cartesian topology; the first COMM_MAX_DIMENSIONS follow */
    int32_t extents[COMM_MAX_DIMENSIONS];
    uint32_t periodic; /* a bit a dimension */
    char made_by[36];  /* the MPI function */
    char name[64];     /* from MPI_Comm_set_name; may change */
};

/* Completed or started collectives of one function on one communicator with one root. */
struct live_collective {
    struct live_record record;
    uint64_t count, ticks, bytes_sent, bytes_received;
    uint32_t comm; /* 0: folded for lack of room */
    int32_t root;  /* a world rank, PEER_NONE, PEER_OUTSIDE or PEER_FOLDED */
    uint32_t region;
    char call[44];
};

/* One blocking collective on an intracommunicator, as this rank saw it. */
struct live_instance {
    uint64_t began, ended;
    uint32_t sequence; /* counts the communicator's blocking collectives, from 0 */
    uint32_t site;
    uint32_t collective;
    uint32_t level; /* this rank was keeping one instance in 2^level: see instance_level() */
};

/* A ring with one writer and one reader. When it is full, the probe drops the new instance. */
struct live_instances {
    struct live_record record;
    uint64_t written; /* by the probe, with release */
    uint64_t dropped;
    _Alignas(LIVE_ALIGN) uint64_t read; /* by the agent, with release */
    _Alignas(LIVE_ALIGN) struct live_instance slots[LIVE_INSTANCE_SLOTS];
};

#endif
