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

const STATE_COLOURS: Record<Node["state"], Colour> = { busy: "green", idle: "grey", silent: "red" };

export function nodeState({ state }: Node): HTMLElement {
  return badge(format.capitalised(state), STATE_COLOURS[state]);
}
