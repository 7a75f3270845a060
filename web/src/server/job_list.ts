// Jobs as the API gives them, links to them, and a list of them that the server sorts.
import type { Colour } from "../kit/colours";
import { choice } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { toolbar } from "../kit/layout";
import * as state from "../kit/state";
import { isAdmin, type Paged, type Query } from "./api";
import { counterChoice, counterColumn, ofJobs, type Counter, type Metrics } from "./counters";
import { redraw, withData } from "./data";
import { filter, list, listQuery, type ListColumn } from "./list";
import { empty, pageLink } from "./page";
import { clockTime, hasRange, NO_RANGE, pastRange, rangeQuery } from "./range";
import { badge, searchBox } from "./widgets";

export interface JobBrief {
  id: string;
  job_id: string | null;
  name: string;
  user: string;
}

export interface Job extends JobBrief {
  state: "running" | "finished" | "incomplete";
  ranks: format.Value;
  nodes: number;
  scheduler: string | null;
  queue: string | null;
  command: string | null;
  hosts: string;
  started: number;
  ended: format.Value;
  seconds: number;
  recorded: boolean;
  lost_frames: number;
  metrics: Metrics;
  now: Metrics;
}

const STATE_COLOURS: Record<Job["state"], Colour> = {
  running: "green",
  finished: "grey",
  incomplete: "red",
};

const USUAL_COLUMNS = [
  ...["cpu", "memory", "bytes", "on_node_bytes", "off_node_bytes", "collective_bytes"],
  ...["rma_bytes", "io_bytes", "gpu", "efficiency"],
];

export function jobState(job: Job): HTMLElement {
  return badge(format.capitalised(job.state), STATE_COLOURS[job.state]);
}

function jobName(job: JobBrief & { command?: string | null }): string {
  return job.name || job.job_id || job.command || job.id;
}

/** With the scheduler's id, which tells jobs of one name apart. */
export function jobLabel(job: JobBrief): string {
  return job.name && job.job_id ? `${job.name} (${job.job_id})` : jobName(job);
}

/** Opens the job's whole life, unless a shorter past range is chosen. */
export function jobLink(job: JobBrief & { seconds?: number }, text = jobName(job)): HTMLElement {
  const past = pastRange();
  const isPart = past && past.to - past.from < (job.seconds ?? 0);
  const anchor = pageLink("job", { job: job.id, ...(!isPart && NO_RANGE) }, text);
  anchor.classList.add("clipped");
  anchor.title = text;
  return anchor;
}

function identityColumns(): (ListColumn<Job> | false)[] {
  const number = (label: string, sort: string, cell: (job: Job) => Child): ListColumn<Job> => ({
    label,
    sort,
    cell,
    number: true,
  });
  return [
    {
      label: "Job",
      sort: "name",
      cell: (job) => [
        jobLink(job),
        job.job_id && h("small.clipped", `${job.scheduler ?? ""} ${job.job_id}`),
      ],
    },
    isAdmin() && { label: "User", sort: "user", cell: (job) => h("span.clipped", job.user) },
    { label: "State", sort: "state", cell: jobState },
    number("Started (UTC)", "started", (job) => {
      const [day, time] = clockTime(job.started).split(" ");
      return [time, h("small", day)];
    }),
    number("Elapsed", "seconds", (job) => format.duration(job.seconds)),
    number("Nodes", "nodes", (job) => format.exact(job.nodes)),
    number("Ranks", "ranks", (job) => format.exact(job.ranks)),
  ];
}

function noJobs(): HTMLElement {
  if (state.get("q") || state.get("state") || hasRange())
    return empty("No job matches.", "Widen the search, the state or the range of time.");
  return empty(
    "No jobs yet.",
    "Start one with ",
    h("code", `sonde run --server ${location.origin} -- COMMAND`),
    ", or send a finished run with ",
    h("code", "sonde upload"),
    ".",
  );
}

/** `narrow` adds to the query, as a host does. */
export function jobList(all: Counter[], narrow: Query = {}): Child {
  const counters = counterChoice("columns", "Columns", ofJobs(all), USUAL_COLUMNS);
  const figures = choice(
    "figures",
    "Figures",
    [
      ["whole", hasRange() || narrow.from ? "In the range" : "Whole job"],
      ["now", "Now"],
    ],
    redraw,
  );
  const isNow = !pastRange() && figures.value === "now";
  const columns = counters.chosen.map((counter) =>
    counterColumn<Job>(counter, isNow, (job) => (isNow ? job.now : job.metrics), counter.name),
  );
  const query = { q: state.get("q"), state: state.get("state"), ...rangeQuery(), ...listQuery() };
  const [, sign, sorted] = /^(-?)(.*)/.exec(state.get("sort") ?? "") ?? [];
  const byRate = isNow && all.some(({ name }) => name === sorted);
  return [
    toolbar(
      searchBox("Search id, name, user, command or host"),
      filter("state", "State", [
        ["", "All"],
        ["running", "Running"],
        ["finished", "Finished"],
        ["incomplete", "Incomplete"],
      ]),
      !pastRange() && figures.element,
      h("span.end", counters.element),
    ),
    withData<Paged & { jobs: Job[] }>(
      "jobs",
      { ...query, ...(byRate && { sort: `${sign}now.${sorted}` }), ...narrow },
      (answer) =>
        list({
          id: "jobs",
          rows: answer.jobs,
          paging: answer,
          usualSort: "-started",
          columns: [...identityColumns(), ...columns],
          none: noJobs(),
        }),
    ),
  ];
}
