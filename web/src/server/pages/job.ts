// One job: its counters over time and by node, what its scheduler says, and its full report.
import { link } from "../../kit/controls";
import { h, joined, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, facts, figures } from "../../kit/layout";
import { plain } from "../../kit/plain";
import * as state from "../../kit/state";
import { table } from "../../kit/table";
import { nodeState } from "../../report/parts";
import { route } from "../api";
import { counterCharts } from "../counter_charts";
import {
  counterChoice,
  counterColumn,
  ofJobs,
  withCounters,
  type Counter,
  type Metrics,
} from "../counters";
import { withData } from "../data";
import { jobLabel, jobState, type Job } from "../job_list";
import { jobReport, reportDownloads } from "../job_report";
import { empty, pageHead, pageHref, pageLink, type Page } from "../page";
import { hasRange, NO_RANGE, pastRange, rangeBar } from "../range";
import { headedCard } from "../widgets";

interface NodeShare {
  host: string;
  metrics: Metrics;
}

interface WholeJob extends Job {
  record: Record<string, unknown> | null;
  by_node: NodeShare[];
}

const USUAL_COUNTERS = ["cpu", "memory", "efficiency", "bytes", "io_bytes", "gpu"];
const UNRECORDED_COUNTERS = ["cpu", "memory", "kernel_read_bytes", "kernel_written_bytes"];

function usualCounters(job: Job): string[] {
  return job.recorded ? USUAL_COUNTERS : UNRECORDED_COUNTERS;
}

function life(job: Job): state.Range {
  return { from: job.started, to: job.started + Math.max(1, job.seconds) };
}

/** The range for the cluster's pages: the chosen one, or the job's own. */
function during(job: Job): state.Changes {
  if (hasRange()) return {};
  const { from, to } = life(job);
  return job.state === "running"
    ? { last: Math.ceil(job.seconds / 300 + 0.1) * 300 }
    : { from: Math.floor(from), to: Math.ceil(to) };
}

function subtitle(job: Job): Child {
  const nodes = format.counted(job.nodes, "node");
  return joined(
    [
      jobState(job),
      job.user,
      job.ranks ? `${format.counted(job.ranks, "rank")} on ${nodes}` : nodes,
      format.date(job.started),
      format.duration(job.seconds),
    ],
    " · ",
  );
}

function views(job: Job, isReport: boolean): HTMLElement {
  const view = (name: string | null, label: string): HTMLElement => {
    const anchor = pageLink("job", { job: job.id, view: name }, label);
    if (!!name === isReport) anchor.setAttribute("aria-current", "page");
    return anchor;
  };
  return h(
    "div.toolbar.screen-only",
    h(
      "nav.menu",
      { "aria-label": "Views of the job" },
      view(null, "Counters"),
      view("report", "Report"),
    ),
    pageLink("io", { job: job.id, ...during(job) }, "Compare its I/O with other jobs"),
    job.nodes > 1 && pageLink("fabric", { job: job.id, ...during(job) }, "On the fabric"),
  );
}

function summary(job: Job, all: Counter[]): Child {
  const figure = (name: string): Parameters<typeof figures>[0] =>
    all
      .filter((counter) => counter.name === name)
      .map((counter) => {
        const whole = counterColumn<Job>(counter, false, ({ metrics }) => metrics);
        const now = counterColumn<Job>(counter, true, ({ now }) => now);
        const isKnown = format.isMeasured(whole.value(job));
        return {
          label: counter.unit === "cores" ? `${counter.title} (cores)` : counter.title,
          definition: whole.definition,
          value: whole.format(whole.value(job)),
          detail: isKnown ? job.now && `now ${now.format(now.value(job))}` : "not measured",
        };
      });
  return card(
    job.state === "running" ? "The whole job so far" : "The whole job",
    figures(usualCounters(job).flatMap(figure)),
    facts([
      ["Command", job.command && h("code", job.command)],
      ["Hosts", job.hosts],
      ["Scheduler", job.scheduler && joined([job.scheduler, job.queue], ", queue ")],
      ["Ended", job.ended != null && format.date(job.ended)],
    ]),
  );
}

function nodes(job: WholeJob, all: Counter[]): Child {
  const usual = job.recorded ? [...USUAL_COUNTERS, "off_node_bytes"] : UNRECORDED_COUNTERS;
  const { chosen, element } = counterChoice("columns", "Columns", ofJobs(all), usual);
  const more = ({ host }: NodeShare): Child =>
    h(
      "span.control.row-links",
      job.recorded &&
        h(
          "a",
          { href: pageHref("job", { job: job.id, view: "report", ...nodeState(host) }) },
          "Ranks",
        ),
      pageLink("node", { host, ...during(job) }, "Whole node"),
    );
  return headedCard(
    "By node, over the whole job",
    element,
    table<NodeShare>({
      id: "job-nodes",
      rows: job.by_node,
      sort: "Node",
      columns: [
        { label: "Node", value: ({ host }) => host, cell: ({ host }) => link({ host }, host) },
        ...chosen.map((counter) => counterColumn<NodeShare>(counter, false, (row) => row.metrics)),
        { label: "Open", cell: more },
      ],
    }),
  );
}

function counters(job: WholeJob, all: Counter[]): Child {
  const host = state.get("host");
  return [
    summary(job, all),
    counterCharts({
      title: host
        ? [`Over time, on ${host} `, h("small", link({ host: null }, "All nodes"))]
        : "Over time",
      path: route`jobs/${job.id}/series`,
      query: { host },
      offered: ofJobs(all),
      usual: usualCounters(job),
      live: job.state === "running" && !pastRange(),
    }),
    job.by_node.length > 0 && nodes(job, all),
    job.record && card("The scheduler's record", plain("record", job.record)),
  ];
}

function jobView(job: WholeJob, printing: boolean): Child {
  const isReport = state.get("view") === "report";
  const lost = `${format.counted(job.lost_frames, "frame")} of this job did not arrive. `;
  return [
    pageHead(
      jobLabel(job),
      subtitle(job),
      isReport ? reportDownloads(job) : rangeBar("Whole job", life(job)),
    ),
    views(job, isReport),
    job.lost_frames > 0 && h("p.banner.warning", h("b", lost), "Its totals may be too low."),
    isReport ? jobReport(job, printing) : withCounters((all) => counters(job, all)),
  ];
}

export default {
  id: "job",
  title: "Job",
  under: "jobs",
  view(printing) {
    const id = state.get("job");
    if (!id) return empty("No job is chosen.", pageLink("jobs", NO_RANGE, "See all jobs"));
    return withData<WholeJob>(route`jobs/${id}`, {}, (job) => jobView(job, printing), {
      isFinal: (job) => job.state !== "running",
    });
  },
} satisfies Page;
