/* One step of the search: asks every recogniser for terms, and keeps those that fit best. */
#ifndef SONDE_ANALYSIS_PATTERN_HUNT_H
#define SONDE_ANALYSIS_PATTERN_HUNT_H

#include "analysis/pattern/remainder.h"

/* A term with its scales, and what subtracting it would do. */
struct candidate {
    struct pattern_term term;
    double *scatter; /* by direction: what may be left of a pair and still count as noise */
    double score;    /* the length of the explanation afterwards; lower is better */
    uint64_t key;    /* the same for all sums of terms that leave the same remainder */
    size_t parent;
    bool plain; /* it and the terms before it each have one scale, which no pair falls short of */
};

/* The best few, best first. */
struct shortlist {
    VEC(struct candidate) best;
    size_t room;
};

struct rank_load {
    int32_t peers;
    float bytes;
};

struct hunt {
    /* Set by the caller. */
    const struct remainder *left;
    struct budget *budget;
    struct shortlist *shortlist;
    double score;
    uint64_t key;
    size_t parent;
    struct shortlist *plain_shortlist; /* NULL unless plain candidates have places of their own */
    struct pattern_grid *numbering;    /* of an earlier term that is renumbered; or NULL */

    /* For recognisers. */
    int32_t ranks, active_ranks;
    struct rank_load *sent, *received; /* open pairs, by rank */
    VEC(double) values;                /* a sample of the open pairs' bytes, ascending */
    double best_share;                 /* of the open bytes, that one term has accounted for */
    bool accounted;                    /* one term fits nearly all the open bytes well */
    bool settled;                      /* a large graph has a term that needs no rival */
    struct index tried;                /* sets of members */
};

void hunt_run(struct hunt *hunt);

/* Fits scales to the directions of `term`, and shortlists each honest result. Clears `term`. */
void hunt_offer(struct hunt *hunt, struct pattern_term *term);

/* The share of all possible pairs whose open bytes are from `low` to `high`. */
double hunt_chance(const struct hunt *hunt, double low, double high);

static inline bool hunt_over(struct hunt *hunt)
{
    return hunt->settled || budget_spent(hunt->budget);
}

/* Whether the order of a term's members is part of what it claims, and is not rank order. */
bool term_is_renumbered(const struct pattern_term *term);

/* Takes `candidate`. */
void shortlist_add(struct shortlist *shortlist, struct candidate *candidate);
void candidate_clear(struct candidate *candidate);

#endif
