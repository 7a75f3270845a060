// One link of the fabric: its history, and the jobs and ranks on it in each direction.
import { sort, sum } from "d3-array";

import { stackedBar, type Part } from "../../kit/bars";
import { timeChart } from "../../kit/charts";
import { paletteColour } from "../../kit/colours";
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, columns, figures, legend, note } from "../../kit/layout";
import * as state from "../../kit/state";
import { numberColumn, table, type Column } from "../../kit/table";
import { route } from "../api";
import { peek, withData } from "../data";
import { endText, jobAnchor, jobText, nodeAnchor } from "../fabric/names";
import { withFabric } from "../fabric/network";
import { changesCard, estimateNote, findingsCard, WAIT } from "../fabric/tables";
import type { Direction, Finding, JobOnLink, LinkDetail, Series } from "../fabric/types";
import { pageHead, type Page } from "../page";
import { clockTime, rangeBar, rangeQuery } from "../range";

type Counter = "rate" | "packets" | "wait" | "errors";
type History = Series<`${"forward" | "backward"}_${Counter}`>;
type Pair = JobOnLink["pairs"][number] & { job: JobOnLink };

const MOST_COLOURED_JOBS = 6;

function shareBar({ jobs, other_rate, rate, unexplained }: Direction, coloured: string[]): Child {
  const named = jobs.filter(({ id }) => coloured.includes(id));
  const rest = sum(jobs, (job) => (named.includes(job) ? 0 : job.rate));
  const all: Part[] = [
    ...named.map((job) => ({
      label: jobText(job),
      value: job.rate,
      colour: paletteColour(coloured.indexOf(job.id)),
    })),
    { label: "Other jobs", value: rest + (other_rate ?? 0), colour: "yellow" },
    { label: "Unexplained", value: (unexplained ?? 0) * (rate ?? 0), colour: "grey" },
  ];
  const parts = all.filter(({ value }) => value);
  if (!parts.length) return null;
  const drawing = stackedBar(parts, format.byteRate);
  drawing.classList.add("large");
  return h("div", legend(parts), drawing);
}

function jobTables({ jobs, other_jobs, other_rate }: Direction, id: string): Child {
  const jobColumns: Column<JobOnLink>[] = [
    { label: "Job", value: jobText, cell: jobAnchor },
    { label: "User", value: (row) => row.user },
    numberColumn("Traffic", format.byteRate, (row) => row.rate, "Not known without a recording."),
    numberColumn("Share", format.percent, (row) => row.share, "Of the measured traffic."),
    numberColumn("Pairs of ranks", format.exact, (row) => row.pair_count),
  ];
  const pairColumns: Column<Pair>[] = [
    { label: "Job", value: (row) => jobText(row.job) },
    { label: "From", value: (row) => `rank ${row.from} on ${row.from_host}` },
    { label: "To", value: (row) => `rank ${row.to} on ${row.to_host}` },
    numberColumn("Traffic", format.byteRate, (row) => row.rate),
  ];
  const pairs = jobs.flatMap((job) => job.pairs.map((pair) => ({ ...pair, job })));
  const others = `${format.counted(other_jobs, "job")} of other users: ${format.byteRate(other_rate)}.`;
  return [
    jobs.length > 0 && table({ id: `${id}-jobs`, rows: jobs, columns: jobColumns }),
    other_jobs > 0 ? note(others) : !jobs.length && note("No known job sends this way."),
    pairs.length > 0 && [
      h("h3", "The heaviest pairs of ranks"),
      table({ id: `${id}-ranks`, rows: pairs, columns: pairColumns, sort: "Traffic", limit: 8 }),
    ],
  ];
}

function directionCard(direction: Direction, position: number, both: Direction[]): Child {
  const heaviest = sort(
    both.flatMap(({ jobs }) => jobs),
    (job) => -(job.rate ?? 0),
  );
  const coloured = [...new Set(heaviest.map(({ id }) => id))].slice(0, MOST_COLOURED_JOBS);
  const { from, to } = direction;
  return card(
    ["From ", nodeAnchor(from), " to ", nodeAnchor(to)],
    figures([
      { label: "Traffic", value: format.byteRate(direction.rate) },
      { label: "Load", value: format.percent(direction.load) },
      { label: "Wait", value: format.rate(direction.wait), definition: WAIT },
      {
        label: "New errors",
        value: format.exact(direction.errors),
        definition: `Counted at ${endText(from)}.`,
      },
      {
        label: "Unexplained",
        value: format.percent(direction.unexplained),
        definition:
          "The share of the measured traffic that no recorded job accounts for, such as that of " +
          "file systems, packet headers and jobs without a recording.",
      },
    ]),
    direction.note && h("p.banner", format.sentence(direction.note)),
    shareBar(direction, coloured),
    jobTables(direction, position ? "backward" : "forward"),
  );
}

function historyCharts({ a, b }: LinkDetail, { from, to, step, times, series }: History): Child {
  const chart = (counter: Counter, label: string, write: format.Format, lead = "From"): Child =>
    h(
      "div",
      timeChart({
        label,
        format: write,
        x: times,
        step,
        time: { from, to, clock: true },
        series: [
          { label: `${lead} ${a.name}`, values: series[`forward_${counter}`] },
          { label: `${lead} ${b.name}`, values: series[`backward_${counter}`] },
        ],
      }),
    );
  return h(
    "div.charts",
    chart("rate", "Traffic", format.byteRate),
    chart("packets", "Packets", format.rate),
    chart("wait", "Wait", format.rate, "At"),
    chart("errors", "New errors", format.count, "At"),
  );
}

function linkView(fabric: string, link: LinkDetail): Child {
  const range = { fabric, ...rangeQuery() };
  const findings = peek<{ findings: Finding[] }>("fabric/findings", { fabric, to: range.to });
  const about = `${link.speed}, ${format.byteRate(link.capacity)} each way`;
  return [
    pageHead(
      `${endText(link.a)} ↔ ${endText(link.b)}`,
      `${about} · ${clockTime(link.from)} to ${format.date(link.to)}`,
      rangeBar("Latest sweep"),
    ),
    !link.up && h("p.banner.warning", "This link is down."),
    findingsCard(findings?.findings.filter((each) => each.link === link.link) ?? []),
    columns(link.directions.map(directionCard)),
    estimateNote(link.caveats),
    card(
      "History",
      withData<History>(route`fabric/links/${link.link}/series`, range, (history) =>
        historyCharts(link, history),
      ),
    ),
    changesCard({ ...range, link: link.link }),
  ];
}

export default {
  id: "fabric-link",
  title: "Link",
  under: "fabric",
  view: () =>
    withFabric(({ name }) =>
      withData<LinkDetail>(
        route`fabric/links/${state.get("link") ?? ""}`,
        { fabric: name, ...rangeQuery() },
        (link) => linkView(name, link),
      ),
    ),
} satisfies Page;
