// Definitions of the report's terms, shown on hover.
export const TERMS = {
  elapsed: "Wall time of the longest rank, from the end of MPI_Init to the start of MPI_Finalize.",
  computation: "A rank's time outside MPI. Sleeping and POSIX I/O count as computation.",
  mpi: "Time inside MPI calls, waiting included. Start-up and end are not part of it.",
  sync: "The part of blocking collectives spent waiting for ranks that arrive late. A faster network would not shorten it.",
  transfer: "The rest of a collective's time, once every rank has arrived.",
  otherMpi:
    "Time inside MPI that is not known to be sync: moving data, and waiting in point-to-point calls.",
  startup: "Until MPI_Init returns, and from MPI_Finalize on. It is in no share and no efficiency.",
  parallel:
    "The share of the ranks' time that went into computation: load balance times communication efficiency.",
  loadBalance:
    "Mean computation over the longest. At 100%, every rank has the same amount of work.",
  communication:
    "The longest computation over the elapsed time. At 100%, the busiest rank never waits in MPI.",
  mean: "Seconds on the average rank. A rank that never came here counts as 0.",
  max: "Seconds on the rank that spent longest here.",
  share: "The mean, as a share of the average rank's elapsed time.",
  imbalance: "Max minus mean: the wall time that perfect balance would save.",
  overRanks:
    "Seconds on each rank, from rank 0 on the left, on the row's own scale. Where a bar stands for several ranks, it is their mean, and the pale part their maximum.",
  sent: "The payload that ranks contribute, whatever algorithm the library uses.",
  saving: "The wall time that mending this could save. Savings can overlap, so do not add them up.",
  memory: "The most resident memory that a rank had.",
  mpiShare:
    "The part of each interval spent inside MPI. A row that stays fainter than the others is a rank that they wait for.",
  onNode: "Point-to-point, one-sided and neighbourhood traffic between ranks on the same node.",
  offNode: "Point-to-point, one-sided and neighbourhood traffic that crossed the network.",
} as const;
