// Nodes as the API gives them.
import type { Colour } from "../kit/colours";
import * as format from "../kit/format";
import type { Metrics } from "./counters";
import type { JobBrief } from "./job_list";
import { badge } from "./widgets";

export interface Node {
  host: string;
  state: "busy" | "idle" | "silent";
  seen: format.Value;
  cpus: format.Value;
  memory_bytes: format.Value;
  service: boolean;
  jobs: JobBrief[];
  other_jobs: number;
  metrics: Metrics;
}

const STATE_COLOURS: Record<Node["state"], Colour> = { busy: "green", idle: "sky", silent: "red" };

/** Without the service, a node is silent between jobs, and that is no fault. */
export function nodeState({ state, service }: Node): HTMLElement {
  const colour = state === "silent" && !service ? "grey" : STATE_COLOURS[state];
  return badge(format.capitalised(state), colour);
}
