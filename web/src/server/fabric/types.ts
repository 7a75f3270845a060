// The answers of /api/v1/fabric, as src/server/openapi.yaml describes them.
import type { Value } from "../../kit/format";

export interface Fabric {
  name: string;
  first: number;
  seen: number;
  silent: boolean;
}

export type NodeKind = "switch" | "adapter" | "aggregator" | "router";

export interface FabricNode {
  guid: string;
  kind: NodeKind;
  name: string;
  description: string;
  label: string | null;
  host: string | null;
  lids: number[];
  tier: number;
  ports: number;
}

/** `a` and `b` are positions in `nodes`. */
export interface Link {
  a: number;
  a_port: number;
  b: number;
  b_port: number;
  speed: string;
  capacity: Value;
}

export interface Topology {
  id: string;
  nodes: FabricNode[];
  links: Link[];
}

/** The arrays follow the topology's links. Forward is from `a` to `b`. */
export interface Load {
  fabric: string;
  topology: string;
  labels: string;
  from: number;
  to: number;
  measured: boolean;
  forward: Value[];
  backward: Value[];
  errors: Value[];
  wait: Value[];
  notes: Record<string, string | undefined>;
}

export interface End {
  guid: string;
  name: string;
  port: number;
}

export interface Named {
  link: string;
  a: End;
  b: End;
}

export interface JobName {
  id: string;
  job_id: string | null;
  name: string;
  user: string;
}

export interface Finding extends Named {
  code: string;
  text: string;
  job: (JobName & { rate: number; share: Value }) | null;
  other_job: boolean;
}

export interface Change {
  time: number;
  code: string;
  text: string;
  link: string | null;
}

export interface JobOnLink extends JobName {
  rate: Value;
  share: Value;
  pair_count: Value;
  pairs: { from: number; to: number; from_host: string; to_host: string; rate: number }[];
}

export interface Direction {
  from: End;
  to: End;
  rate: Value;
  load: Value;
  packets: Value;
  wait: Value;
  errors: Value;
  note: string | null;
  jobs: JobOnLink[];
  other_jobs: number;
  other_rate: Value;
  unexplained: Value;
}

export interface Caveat {
  code: string;
  text: string;
}

export interface Estimate {
  from: number;
  to: number;
  caveats: Caveat[];
}

export interface LinkDetail extends Named, Estimate {
  up: boolean;
  speed: string;
  capacity: Value;
  directions: Direction[];
}

export interface JobLink {
  link: string;
  from: End;
  to: End;
  job_rate: Value;
  rate: Value;
  load: Value;
  jobs: (JobName & { rate: Value })[];
  other_jobs: number;
}

export interface JobFabric extends Estimate {
  job: JobName;
  live: boolean;
  links: JobLink[];
  total: number;
  all_links: string[];
}

export interface Selection {
  links: string[];
  hosts: string[];
  problems: string[];
}

export interface Route {
  hops: { link: string; from: End; to: End }[];
  problem: string | null;
}

export interface Series<Name extends string> {
  from: number;
  to: number;
  step: number;
  times: number[];
  series: Record<Name, Value[]>;
}
