// Small pieces that the sections share: links to ranks and nodes, spreads, the axis of time.
import { max, sum } from "d3-array";

import { histogram } from "../kit/bars";
import { cssColour, type Colour } from "../kit/colours";
import { link } from "../kit/controls";
import { h, svg, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { note } from "../kit/layout";
import type { TimeAxis } from "../kit/plot";
import * as state from "../kit/state";
import { numberColumn, type Column } from "../kit/table";
import { term, tipRows, withTip } from "../kit/tooltip";
import { TERMS } from "./terms";
import type { NodeRow, RankRow, Report, SizeBucket, Spread, Strip, Timed } from "./types";

export const RANKS_TAB = "Nodes and ranks";

export function tabId(title: string): string {
  return title.toLowerCase().replace("/", "").replace(/\W+/g, "-");
}

export function rankState(rank: number): state.Changes {
  return { tab: tabId(RANKS_TAB), node: null, rank };
}

export function nodeState(host: string): state.Changes {
  return { tab: tabId(RANKS_TAB), node: host, rank: null };
}

export function rankLink(rank: format.Value, text?: string): Child {
  return rank == null ? format.UNMEASURED : link(rankState(rank), text ?? rank);
}

export function nodeLink(host: string | null): Child {
  return host == null ? format.UNMEASURED : link(nodeState(host), host);
}

/** A link to the section that shows a key of the JSON. */
export function sectionLink(key: string, text: Child): HTMLElement {
  return link({ tab: null, node: null, rank: null, show: key }, text);
}

export function rankColumn<Row>(label: string, rank: (row: Row) => format.Value): Column<Row> {
  return { label, value: rank, cell: (row) => rankLink(rank(row)) };
}

export function nodeColumn<Row>(host: (row: Row) => string | null): Column<Row> {
  return { label: "Node", value: host, cell: (row) => nodeLink(host(row)) };
}

/** "8" or "8–15". */
export function span(first: number, last: number): string {
  return first === last ? String(first) : `${first}–${last}`;
}

/** The whole run, for charts that are to line up. */
export function timeAxis({ run }: Pick<Report, "run">, untitled = false): TimeAxis {
  const from = run.from_seconds ?? 0;
  return { from, to: Math.max(run.to_seconds ?? 0, from + 1e-6), untitled };
}

/** For each bin of time, the share of it that is in the brushed range. */
export function rangeWeights(report: Report, start: number, step: number, bins: number): number[] {
  const [range, end] = [state.range(), timeAxis(report).to];
  return Array.from({ length: bins }, (_, i) =>
    state.overlap(range, start + i * step, Math.min(end, start + (i + 1) * step)),
  );
}

export function weightedSum(values: readonly format.Value[], weights: number[]): number {
  return sum(values, (value, i) => (value ?? 0) * (weights[i] ?? 0));
}

/** Those that the report lists. */
export function ranksOn(report: Report, node: NodeRow): RankRow[] {
  return (report.by_rank ?? []).filter((row) => row.host === node.host);
}

/** Whether the report itself is of a range of time, from --from or --to. */
export function isPartOfRun(run: Report["run"]): boolean {
  return !!run.from_seconds || (run.to_seconds ?? 0) < 0.99 * (run.seconds ?? 0);
}

/** The title of a view that cannot follow the brushed range. */
export function wholeRun({ run }: Report, title: string): Child {
  const scope = isPartOfRun(run)
    ? `${format.duration(run.from_seconds)} to ${format.duration(run.to_seconds)}`
    : "whole run";
  const range = state.range();
  const how =
    range &&
    `For this range alone: sonde report RUN --from ${range.from} --to ${range.to} --format html`;
  return [title, how && h("span.scope", term(scope, how))];
}

/** Says so if the report had to shorten a list. */
export function cutNote(report: { cut?: Report["cut"] }, what: string, how = "the longest"): Child {
  const cut = report.cut?.find((entry) => entry.what === what);
  return (
    cut &&
    note(
      `This page holds ${format.exact(cut.shown)} of ${format.exact(cut.total)}: ${how}. Totals cover all of them.`,
    )
  );
}

export function spreadText(spread: Spread | null | undefined, write: format.Format): Child {
  if (!spread) return null;
  if (spread.min === spread.max) return write(spread.mean);
  return [
    `${write(spread.mean)}, from ${write(spread.min)} on `,
    rankLink(spread.min_rank, `rank ${spread.min_rank}`),
    ` to ${write(spread.max)} on `,
    rankLink(spread.max_rank, `rank ${spread.max_rank}`),
  ];
}

/** A bar for each rank, or band of ranks. */
export function stripChart(report: Report, strip: Strip | undefined, colour: Colour): Child {
  const firsts = report.page?.spreads?.first_ranks;
  if (!strip || !firsts) return null;
  const tallest = max(strip.max ?? strip.mean, (value) => value) || 1;
  const width = firsts.length > 32 ? 1 : 0.8;
  const outline = (values: format.Value[]): string =>
    values.map((value, i) => `M${i} 1v${-(value ?? 0) / tallest}h${width}V1z`).join("");
  const chart = svg(
    "svg.strip",
    {
      viewBox: `0 0 ${firsts.length} 1`,
      preserveAspectRatio: "none",
      fill: cssColour(colour),
      "aria-hidden": "true",
    },
    strip.max && svg("path.most", { d: outline(strip.max) }),
    svg("path", { d: outline(strip.mean) }),
  );
  let band = 0;
  chart.addEventListener("pointermove", (event) => {
    const { left, width: pixels } = chart.getBoundingClientRect();
    band = Math.max(
      0,
      Math.min(firsts.length - 1, Math.floor(((event.clientX - left) / pixels) * firsts.length)),
    );
  });
  return withTip(chart, () => {
    const ranks = span(firsts[band] ?? 0, (firsts[band + 1] ?? report.ranks) - 1);
    const mean = format.seconds(strip.mean[band]);
    if (!strip.max) return `Rank ${ranks}: ${mean}`;
    return tipRows(`Ranks ${ranks}`, [
      ["Mean", mean],
      ["Max", format.seconds(strip.max[band])],
    ]);
  });
}

/** The columns that say how long something took and how evenly. */
export function timeColumns<Row extends Timed>(
  report: Report,
  strip: (row: Row) => Child,
): Column<Row>[] {
  const mean = numberColumn<Row>("Mean", format.seconds, (row) => row.seconds.mean, TERMS.mean);
  const share = numberColumn<Row>(
    "Share",
    format.percent,
    (row) => format.ratio(row.seconds.mean, report.time?.elapsed.mean),
    TERMS.share,
  );
  if (report.ranks < 2) return [mean, share];
  return [
    mean,
    share,
    ...(report.page ? [{ label: "Over ranks", definition: TERMS.overRanks, cell: strip }] : []),
    numberColumn("Min", format.seconds, (row) => row.seconds.min),
    numberColumn("Max", format.seconds, (row) => row.seconds.max, TERMS.max),
    rankColumn("on rank", (row) => row.seconds.max_rank),
    numberColumn("Imbalance", format.seconds, (row) => row.imbalance_seconds, TERMS.imbalance),
  ];
}

/** A name, with where it is under it. */
export function named(name: string, place: string | null | undefined): Child {
  return [name, place && h("small", place)];
}

/** Buckets of powers of two, with the empty ones between them put back. */
export function sizeHistogram(buckets: SizeBucket[], noun: string, colour: Colour): Child {
  const [first, last] = [buckets[0], buckets.at(-1)];
  if (!first || !last) return null;
  const bins = [];
  for (let least = first.min_bytes; least <= last.min_bytes; least = least * 2 || 1) {
    const bucket = buckets.find((candidate) => candidate.min_bytes === least);
    const tip =
      bucket &&
      `${format.counted(bucket.count, noun)} of ${format.exact(least)} ${bucket.max_bytes == null ? "or more" : `to ${format.exact(bucket.max_bytes)}`} bytes`;
    bins.push({ label: format.binaryBytes(least), value: bucket?.count ?? 0, tip });
  }
  return histogram(
    bins,
    format.count,
    `${format.capitalised(noun)}s by size, from each label up to twice that`,
    colour,
  );
}
