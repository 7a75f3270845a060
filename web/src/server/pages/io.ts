// The cluster's file I/O by file system and job, and one job against its neighbours.
import { sum } from "d3-array";

import { timeChart, type Series } from "../../kit/charts";
import { paletteColour } from "../../kit/colours";
import { link } from "../../kit/controls";
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, note } from "../../kit/layout";
import * as state from "../../kit/state";
import { numberColumn, table } from "../../kit/table";
import { isAdmin, type Paged } from "../api";
import { clockAxis, type Steps } from "../counter_charts";
import { withData } from "../data";
import { jobLabel, jobLink, type JobBrief } from "../job_list";
import { list, listQuery, type ListColumn } from "../list";
import { empty, pageHead, type Page } from "../page";
import { rangeBar, rangeQuery } from "../range";

interface Io {
  read_bytes: number;
  written_bytes: number;
  seconds: number;
  read_rate: format.Value[];
  write_rate: format.Value[];
}

/** Without an id, other users' jobs together. */
type JobIo = Io & (JobBrief | { id: null });
type FileSystem = Io & { mount: string };

interface Answer extends Steps, Paged {
  file_systems: FileSystem[];
  jobs: JobIo[];
}

type Rate = "read_rate" | "write_rate";

/** One colour each; the palette's grey is for the rest. */
const MOST_CHARTED = 7;
const MOST_LABEL_CHARACTERS = 40;

const MEASURES: [string, format.Format, (row: Io) => format.Value, string?][] = [
  ["Read", format.bytes, (row) => row.read_bytes],
  ["Written", format.bytes, (row) => row.written_bytes],
  [
    "Time in I/O",
    format.duration,
    (row) => row.seconds,
    "Time inside reading, writing and metadata calls, added over processes.",
  ],
  [
    "Speed in a call",
    format.byteRate,
    (row) => format.ratio(row.read_bytes + row.written_bytes, row.seconds),
    "Bytes over the time in I/O. It falls when a file system is crowded, or when requests are small.",
  ],
];

function nameOf(job: JobIo): string {
  return job.id == null ? "Other users' jobs" : jobLabel(job);
}

function shownFileSystems({ file_systems }: Answer): FileSystem[] {
  const mount = state.get("fs");
  return file_systems.filter((system) => !mount || system.mount === mount);
}

function fileSystemsCard(answer: Answer): HTMLElement {
  const mount = state.get("fs");
  const name = (row: FileSystem): Child =>
    row.mount === mount ? h("b", mount) : link({ fs: row.mount, offset: null }, row.mount);
  return card(
    ["File systems ", mount && h("small", link({ fs: null, offset: null }, "Show all"))],
    table<FileSystem>({
      id: "file-systems",
      rows: answer.file_systems,
      limit: 6,
      columns: [
        { label: "Mount point", value: (row) => row.mount, cell: name },
        ...MEASURES.map((measure) => numberColumn<FileSystem>(...measure)),
      ],
    }),
  );
}

/** These jobs, and on top of them what remains of the file systems' total. */
function layers(answer: Answer, jobs: JobIo[], rate: Rate, rest: string | null): Series[] {
  const at = (rows: Io[], i: number): number => sum(rows, (row) => row[rate][i]);
  const systems = shownFileSystems(answer);
  const own = jobs.map((job, position) => ({
    label: nameOf(job).slice(0, MOST_LABEL_CHARACTERS),
    colour: paletteColour(position),
    values: job[rate],
  }));
  const values = (systems[0]?.[rate] ?? []).map((known, i) =>
    known == null ? null : Math.max(0, at(systems, i) - at(jobs, i)),
  );
  return rest ? [...own, { label: rest, colour: "grey", values }] : own;
}

function rateCharts(answer: Answer, jobs: JobIo[], rest: string | null): Child {
  const chart = (label: string, rate: Rate, isLast: boolean): HTMLElement =>
    timeChart({
      label,
      format: format.byteRate,
      time: { ...clockAxis(answer), untitled: !isLast },
      x: answer.times,
      step: answer.step,
      series: layers(answer, jobs, rate, rest),
      stacked: true,
      noLegend: isLast,
      height: isLast ? 186 : 170,
    });
  return h("div", chart("Written", "write_rate", false), chart("Read", "read_rate", true));
}

function neighboursCard(answer: Answer, job: JobIo, where: string): HTMLElement {
  const moved = (row: Io): number => row.read_bytes + row.written_bytes;
  const all = sum(shownFileSystems(answer), moved);
  return card(
    [`${nameOf(job)} against its neighbours `, h("small", link({ job: null }, "Show each job"))],
    h(
      "p",
      `It moved ${format.bytes(moved(job))} of the ${format.bytes(all)}${where} in this range`,
      ` (${format.percent(format.ratio(moved(job), all))}).`,
    ),
    rateCharts(answer, [job], "All other jobs"),
  );
}

function jobColumns(): (ListColumn<JobIo> | false)[] {
  const compare = (job: JobIo): Child =>
    job.id === state.get("job")
      ? job.id && h("b", "Shown above")
      : job.id && link({ job: job.id, offset: null }, "Against the others");
  return [
    { label: "Job", cell: (job) => (job.id == null ? nameOf(job) : jobLink(job, nameOf(job))) },
    isAdmin() && { label: "User", cell: (job) => job.id != null && job.user },
    ...MEASURES.map(([label, write, value, definition]) => ({
      label,
      definition,
      number: true,
      cell: (job: JobIo) => write(value(job)),
    })),
    { label: "Compare", number: true, cell: compare },
  ];
}

function ioView(answer: Answer): Child {
  const [mount, id] = [state.get("fs"), state.get("job")];
  if (!answer.file_systems.length && !mount)
    return card(
      null,
      empty(
        "No file I/O in this range.",
        "It is measured for jobs that start with ",
        h("code", "sonde run --server URL"),
        ".",
      ),
    );
  const where = mount ? ` on ${mount}` : "";
  const chosen = answer.jobs.find((job) => id && job.id === id);
  const charted = answer.jobs.slice(0, MOST_CHARTED);
  return [
    fileSystemsCard(answer),
    chosen
      ? neighboursCard(answer, chosen, where)
      : card(
          `Rates by job${where}`,
          id && !state.get("offset") && note(`The chosen job has no I/O${where} in this range.`),
          rateCharts(answer, charted, answer.total > charted.length ? "The rest" : null),
        ),
    card(
      `Jobs${where}, the heaviest first`,
      list({
        id: "io-jobs",
        rows: answer.jobs,
        paging: answer,
        columns: jobColumns(),
        none: empty("No job used it in this range."),
      }),
    ),
  ];
}

export default {
  id: "io",
  title: "I/O",
  order: 300,
  view() {
    const narrow = { file_system: state.get("fs"), job: state.get("job") };
    return [
      pageHead("File I/O", "What recorded jobs read and wrote", rangeBar()),
      withData("io", { ...narrow, ...rangeQuery(), ...listQuery(), sort: null }, ioView),
    ];
  },
} satisfies Page;
