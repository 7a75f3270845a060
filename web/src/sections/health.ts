// What the nodes were doing, on the same axis of time as the I/O.
import { max, mean } from "d3-array";

import { timeChart, type Series } from "../kit/charts";
import { choice } from "../kit/controls";
import { fill, h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { note, toolbar } from "../kit/layout";
import { binStarts, IO_TAB, type Bins } from "../report/io";
import { cutNote, timeAxis } from "../report/parts";
import type { Section } from "../report/section";
import type { Report } from "../report/types";

interface Metric {
  name: string;
  title: string;
  unit: string;
}

interface Node {
  host: string;
  series: Record<string, format.Value[] | undefined> | null;
}

interface Health extends Bins {
  metrics: Metric[];
  nodes: Node[];
}

const UNITS: Record<string, format.Format> = {
  fraction: format.percent,
  per_second: format.rate,
  bytes: format.binaryBytes,
  bytes_per_second: format.byteRate,
  seconds: format.seconds,
};

/** What bears most on I/O, shown unless the reader chooses something else. */
const USUAL = ["cpu_busy", "iowait", "dirty", "disk_written", "nfs_written"];
const MOST_LINES = 4;

function linesOf(nodes: Node[], metric: Metric, bins: number): Series[] {
  const lines = nodes.map((node) => ({
    label: node.host,
    values: node.series?.[metric.name] ?? [],
  }));
  if (lines.length <= MOST_LINES) return lines;
  const across = (summary: (values: format.Value[]) => format.Value): format.Value[] =>
    Array.from({ length: bins }, (_, i) => summary(lines.map((line) => line.values[i])));
  return [
    { label: "Mean of the nodes", values: across((values) => mean(values, (value) => value)) },
    {
      label: "Highest node",
      values: across((values) => max(values, (value) => value)),
      colour: "red",
    },
  ];
}

function charts(report: Report, health: Health, nodes: Node[], metrics: Metric[]): Child {
  return metrics.map((metric, i) => {
    const last = i === metrics.length - 1;
    return timeChart({
      label: format.capitalised(metric.title),
      format: UNITS[metric.unit] ?? format.number,
      time: timeAxis(report, !last),
      x: binStarts(health),
      step: health.bin_seconds,
      series: linesOf(nodes, metric, health.bins),
      height: (metrics.length > 1 ? 104 : 180) + (last ? 16 : 0),
      noLegend: i > 0,
    });
  });
}

function view(report: Report, wanted: (node: Node) => boolean): Child {
  const health = report.health as Health;
  const nodes = health.nodes.filter((node) => node.series && wanted(node));
  const having = (test: (value: format.Value) => unknown): Metric[] =>
    health.metrics.filter((metric) => nodes.some((node) => node.series?.[metric.name]?.some(test)));
  const measured = having(format.isMeasured);
  if (!measured.length) return null;
  const usual = having(Boolean).filter((metric) => USUAL.includes(metric.name));
  const body = h("div");
  const draw = (): void => {
    const chosen = measured.filter((metric) => metric.name === shown.value);
    fill(body, charts(report, health, nodes, chosen.length ? chosen : usual));
  };
  const options = measured.map((metric): [string, string] => [
    metric.name,
    format.capitalised(metric.title),
  ]);
  const shown = choice("health", "Show", [["usual", "What bears on I/O"], ...options], draw);
  draw();
  return [toolbar(shown.element, note("Of whole nodes: other jobs on them count too.")), body];
}

export default {
  keys: ["health"],
  title: "Node health",
  tab: IO_TAB,
  order: 410,
  followsRange: "always",
  howToMeasure:
    "Nodes are sampled once a recording interval, so record a run that lasts a few of them.",
  job: (report) => [
    view(report, () => true) ?? note("The run was too short for a chart."),
    cutNote(report, "health.series", "the nodes that spent longest in I/O"),
  ],
  node: (report, { host }) => view(report, (node) => node.host === host),
} satisfies Section;
