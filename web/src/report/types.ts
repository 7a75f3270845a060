// The parts of the report's JSON (docs/report.md) that several views read. A section's module
// declares what only it reads.
import type { Value } from "../kit/format";

export interface Spread {
  min: number;
  mean: number;
  max: number;
  min_rank: number;
  max_rank: number;
}

export interface Run {
  name: string;
  state: string;
  command: string | null;
  executable: string | null;
  library: string | null;
  scheduler: string | null;
  job_id: string | null;
  started: Value;
  seconds: Value;
  interval_seconds: Value;
  nodes: number;
  measured_ranks: number;
  step: Value;
  region: string | null;
  from_seconds: Value;
  to_seconds: Value;
  facts: Record<string, string> | null;
  incomplete_because: string | null;
  missing_ranks: string | null;
}

/** One launch of a run. */
export interface Step {
  step: number;
  selected: boolean;
  ranks: number;
  seconds: number;
  command: string | null;
}

export interface Finding {
  code: string;
  text: string;
  seconds: Value;
  evidence: string | null;
  next_step: string | null;
  section: string | null;
  /** The code of the finding that counts the same seconds. */
  follows_from: string | null;
  urgent: boolean;
}

export interface Time {
  elapsed: Spread;
  computation: Spread;
  mpi: Spread | null;
  sync: Spread | null;
  startup: Spread | null;
  imbalance_seconds: Value;
}

export interface Efficiency {
  load_balance: Value;
  communication: Value;
  parallel: Value;
}

export interface SizeBucket {
  min_bytes: number;
  max_bytes: Value;
  count: number;
}

export interface Timed {
  seconds: Spread;
  imbalance_seconds: Value;
  imbalance_percent: Value;
}

export interface Call extends Timed {
  family: string;
  count: number;
  bytes_sent: number;
  bytes_received: number;
  callers: number;
  sync_seconds: Spread | null;
  sync_estimated: boolean;
  sync_not_measured: string | null;
  transfer_seconds: Spread | null;
  sizes: SizeBucket[];
}

export interface Site extends Call {
  id: number;
  call: string;
  place: string;
  late_ranks: { rank: number; share_of_instances: number; rank_seconds: number }[] | null;
}

export interface FunctionRow extends Timed {
  name: string;
  module?: string | null;
  file?: string | null;
  line?: Value;
}

export interface RankRow {
  rank: number;
  host: string;
  pid: number;
  state: string;
  cpus: string | null;
  threads: Value;
  elapsed_seconds: number;
  computation_seconds: number;
  mpi_seconds: Value;
  sync_seconds: Value;
  startup_seconds: Value;
  user_seconds: Value;
  system_seconds: Value;
  run_queue_seconds: Value;
  peak_resident_bytes: Value;
  bytes_sent: Value;
  on_node_bytes: Value;
  off_node_bytes: Value;
}

export interface NodeRow {
  host: string;
  rank_count: number;
  ranks: string;
  cpus: Value;
  memory_bytes: Value;
  kernel: string | null;
  computation_seconds: Spread | null;
  mpi_seconds: Spread | null;
  peak_resident_bytes: Spread | null;
  on_node_bytes: Value;
  off_node_bytes: Value;
  clock_offset_seconds: Value;
  clock_error_seconds: Value;
}

export interface Bin {
  from_seconds: number;
  computation_seconds: Value;
  mpi_seconds: Value;
  cpu_seconds: Value;
  bytes_sent: Value;
  max_resident_bytes: Value;
}

export interface Band {
  first_rank: number;
  last_rank: number;
  mpi_share: Value[];
}

export interface Series {
  bin_seconds: number;
  bins: Bin[];
  bands: Band[] | null;
}

/** Seconds by band of ranks. `max` is there when a band has several. */
export interface Strip {
  mean: Value[];
  max?: Value[];
}

/** What src/report/page adds. The views do without it, as when they are fed the plain report. */
export interface PageData {
  version: string;
  node: string | null;
  rank: number | null;

  /** Strips are in the order of the report's lists; `time` is computation, then MPI. */
  spreads:
    ({ first_ranks: number[] } & Record<"time" | "calls" | "sites" | "functions", Strip[]>) | null;
  [part: string]: unknown;
}

export interface Report {
  ranks: number;
  complete: boolean;
  run: Run;
  verdict: { code: string; headline: string; text: string; caution?: string | null } | null;
  findings: Finding[] | null;
  time: Time | null;
  efficiency: Efficiency | null;
  functions: FunctionRow[] | null;
  mpi: { calls: (Call & { name: string })[]; sync: { error_seconds: Value } | null } | null;
  sites: Site[] | null;
  usage: { peak_resident_bytes: Spread | null } | null;
  by_node: NodeRow[] | null;
  by_rank: RankRow[] | null;
  series: Series | null;
  not_measured: { what: string; why: string }[];
  cut: { what: string; shown: number; total: number }[];
  page?: PageData;

  /** A section's module casts its own key. */
  [section: string]: unknown;
}
