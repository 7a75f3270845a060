// The server's counters: how each is written, and the reader's choice among them.
import { bar } from "../kit/bars";
import { button } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import * as state from "../kit/state";
import { TERMS } from "../report/terms";
import { redraw, withData } from "./data";
import type { ListColumn } from "./list";
import { popover } from "./widgets";

export interface Counter {
  name: string;
  title: string;
  scope: "job" | "node";
  unit: string;

  /** A sum over a job's life, and a rate a second elsewhere. */
  total: boolean;
}

export type Metrics = Record<string, format.Value> | null;

const KERNEL_COUNT = "files, pipes and sockets. Only for a job without a recording.";

/** A column's heading, and a definition. A counter that is not here goes by its title. */
const WORDS: Record<string, [string, string]> = {
  cpu: ["CPU cores", "Cores kept busy. A rank that polls inside MPI counts as busy."],
  memory: ["Memory", "Resident memory of all processes together, on average."],
  virtual_memory: ["Virtual", "Address space of all processes together, on average."],
  bytes: ["Sent", `All MPI traffic. ${TERMS.sent}`],
  on_node_bytes: ["On node", TERMS.onNode],
  off_node_bytes: ["Off node", TERMS.offNode],
  collective_bytes: ["Collective", `Sent in collectives. ${TERMS.sent}`],
  rma_bytes: ["RMA", "Bytes moved by one-sided calls."],
  messages: ["Messages", "MPI messages sent."],
  io_bytes: ["I/O", "Bytes read from files and written to them."],
  read_bytes: ["Read", "Bytes read from files."],
  written_bytes: ["Written", "Bytes written to files."],
  kernel_read_bytes: ["All reads", `Bytes read from ${KERNEL_COUNT}`],
  kernel_written_bytes: ["All writes", `Bytes written to ${KERNEL_COUNT}`],
  gpu: ["GPU", "The share of time in which a kernel ran, on the average GPU in use."],
  gpu_memory: ["GPU memory", "Memory in use on all those GPUs together, on average."],
  efficiency: ["Efficiency", "The share of the ranks' time spent outside MPI."],
  node_cpu: ["Node CPU", "The busy share of all the node's cores, whoever used them."],
  node_iowait: ["I/O wait", "The share of the cores' time spent idle with I/O outstanding."],
  node_memory: ["Node memory", "Memory in use on the whole node."],
  network_received: ["Network in", "Received by the node's network adapters."],
  network_sent: ["Network out", "Sent by the node's network adapters."],
  disk_read: ["Disk read", "Read from the node's own disks."],
  disk_written: ["Disk written", "Written to the node's own disks."],
  shared_read: ["Shared read", "Read by the node from Lustre and NFS."],
  shared_written: ["Shared written", "Written by the node to Lustre and NFS."],
};

export function definitionOf({ name }: Counter): string | undefined {
  return WORDS[name]?.[1];
}

const cores: format.Format = (value) =>
  format.number(value && value < 0.1 ? Number(value.toPrecision(2)) : value);

/** `rate` is whether a total is given as so much a second. */
export function formatOf({ unit, total }: Counter, rate: boolean): format.Format {
  if (unit === "share") return format.percent;
  if (unit === "cores") return cores;
  if (unit === "bytes/s") return format.byteRate;
  if (unit !== "bytes") return total && rate ? format.rate : format.count;
  return !total ? format.binaryBytes : rate ? format.byteRate : format.bytes;
}

export function withCounters(view: (all: Counter[]) => Child): Child {
  return withData<{ counters: Counter[] }>("counters", {}, ({ counters }) => view(counters), {
    live: false,
  });
}

export function ofJobs(all: Counter[]): Counter[] {
  return all.filter((counter) => counter.scope === "job");
}

/** Some of `offered`, whose names the URL holds under `key`. */
export function counterChoice(
  key: string,
  label: string,
  offered: Counter[],
  usual: string[],
): { chosen: Counter[]; element: HTMLElement } {
  const names = state.get(key)?.split(" ") ?? usual;
  const chosen = names.flatMap((name) => offered.filter((counter) => counter.name === name));
  const choose = (wanted: Counter[] | null): void => {
    state.remember({ [key]: wanted?.map(({ name }) => name).join(" ") ?? null });
    redraw();
  };
  const box = (counter: Counter): HTMLElement => {
    const others = chosen.filter((other) => other !== counter);
    const checked = others.length < chosen.length;
    const onchange = (): void => choose(checked ? others : [...others, counter]);
    const input = { type: "checkbox", checked, onchange, "data-key": `${key} ${counter.name}` };
    return h("label", h("input", input), counter.title);
  };
  const element = popover(label, () =>
    h(
      "div.checks",
      offered.map(box),
      button("The usual ones", () => choose(null), `${key} usual`),
    ),
  );
  return { chosen, element };
}

export function counterColumn<Row>(
  counter: Counter,
  rate: boolean,
  metrics: (row: Row) => Metrics,
  sort?: string,
): ListColumn<Row> & { value: (row: Row) => format.Value; format: format.Format } {
  const write = formatOf(counter, rate);
  const value = (row: Row): format.Value => metrics(row)?.[counter.name];
  const cell = (row: Row): Child =>
    counter.unit === "share" && format.isMeasured(value(row))
      ? [write(value(row)), bar(value(row))]
      : write(value(row));
  const [label, definition] = WORDS[counter.name] ?? [counter.title];
  return { label, definition, number: true, sort, value, format: write, cell };
}
