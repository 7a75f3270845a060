// Two runs side by side, and what changed between them.
import "../styles/report.css";

import { max } from "d3-array";

import { changeBar } from "../kit/bars";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, columns, figures, note } from "../kit/layout";
import { numberColumn, table, type Column } from "../kit/table";
import { masthead, runSubtitle, runTitle } from "./masthead";
import { cutNote, timeAxis } from "./parts";
import { activityChart, efficiencyMeters, meanParts, timeSplit } from "./summary";
import { TERMS } from "./terms";
import type { Report } from "./types";

const UNITS = {
  seconds: format.seconds,
  bytes: format.bytes,
  count: format.count,
  fraction: format.percent,
};

interface Change {
  name: string;
  unit: keyof typeof UNITS;
  /** Its bytes are memory, which reads in powers of 1024. */
  memory: boolean;
  before: format.Value;
  after: format.Value;
  change: format.Value;
  percent: format.Value;
}

interface Side {
  name: string;
  ranks: number;
  complete: boolean;
}

type Summary = Pick<Report, "run" | "verdict" | "findings" | "time" | "efficiency" | "series">;

export interface Comparison {
  diff: {
    before: Side;
    after: Side;
    text: string;
    explanations: string[];
    cautions: string[];
    elapsed: Change;
    speedup: format.Value;
    scaling_efficiency: format.Value;

    /** The title of each key that holds a list of changes. */
    tables: Record<string, string>;
    [table: string]: unknown;
  };
  reports: [Summary, Summary];
  cut?: Report["cut"];
}

function changeTable(id: string, rows: Change[]): Child {
  const inSeconds = rows.every((row) => row.unit === "seconds");
  const largest = max(rows, (row) => Math.abs(row.change ?? 0));
  const amount = (label: string, key: "before" | "after" | "change"): Column<Change> => ({
    ...numberColumn<Change>(label, format.number, (row) => row[key]),
    cell: (row) => {
      const write = row.memory ? format.binaryBytes : UNITS[row.unit];
      if (key !== "change") return write(row[key]);
      return format.signed(write)(row.change).replace("%", " points");
    },
  });
  return table<Change>({
    id,
    rows,
    columns: [
      { label: "Name", value: (row) => row.name },
      amount("A", "before"),
      amount("B", "after"),
      amount("Change", "change"),
      inSeconds && {
        label: "Less | more",
        cell: (row) => changeBar(format.ratio(row.change, largest)),
      },
      numberColumn(
        "Relative",
        format.signed(format.percentage),
        (row) => row.percent,
        "The change, as a share of A.",
      ),
    ],
  });
}

function runCard({ reports }: Comparison, letter: string, side: Side, report: Summary): Child {
  const longest = max(reports, ({ time }) => time?.elapsed.mean);
  const own = timeAxis(report);
  const shared = { ...own, to: max(reports, (other) => timeAxis(other).to) ?? own.to };
  return card(
    `${letter}: ${format.baseName(side.name)}`,
    h(
      "div",
      h("code", report.run.command ?? runTitle(report)),
      note(runSubtitle({ ...report, ranks: side.ranks })),
    ),
    !side.complete &&
      h(
        "p.banner.warning",
        h("b", "Incomplete run. "),
        format.sentence(report.run.incomplete_because ?? ""),
      ),
    report.time && timeSplit(meanParts(report.time), longest),
    report.efficiency && efficiencyMeters(report.efficiency),
    report.series && activityChart(report.series, shared, own.to),
    report.verdict && h("p", h("b", `${report.verdict.headline}. `), report.verdict.text),
    report.findings?.map(({ text }) => text !== report.verdict?.text && note(text)),
  );
}

function headline({ change, percent }: Change): string {
  if (percent == null) return "Not comparable";
  if (!change) return "No change";
  return `B takes ${format.percentage(Math.abs(percent))} ${change > 0 ? "more" : "less"} time`;
}

export function diffView(comparison: Comparison): Child {
  const { diff, reports } = comparison;
  const { elapsed } = diff;
  // A run that died early is quick, and must not pass for that.
  const complete = diff.before.complete && diff.after.complete;
  const tables = Object.entries(diff.tables).filter(
    ([key]) => (diff[key] as Change[] | null)?.length,
  );
  const unmeasured = Object.entries(diff.tables).filter(([key]) => !diff[key]);
  return [
    masthead(
      `${format.baseName(diff.before.name)} → ${format.baseName(diff.after.name)}`,
      "Run B compared with run A. Times are those of the average rank.",
    ),
    h(
      "main.stack",
      diff.cautions.map((text) => h("p.banner.warning", h("b", "Caution. "), text)),
      h(
        "section.card.verdict",
        { class: complete && (elapsed.change ?? 1) <= 0 && "good" },
        h(
          "div",
          h("h2", complete ? headline(elapsed) : "One of the runs is incomplete"),
          [diff.text, ...diff.explanations].map((text) => h("p", text)),
        ),
        figures([
          {
            label: "Elapsed in A",
            value: format.duration(elapsed.before),
            definition: TERMS.elapsed,
          },
          {
            label: "Elapsed in B",
            value: format.duration(elapsed.after),
            definition: TERMS.elapsed,
          },
          diff.speedup != null && {
            label: "Speed-up",
            value: `${format.number(diff.speedup)}×`,
            definition: "A's elapsed time over B's.",
          },
          diff.scaling_efficiency != null && {
            label: "Scaling",
            value: format.percent(diff.scaling_efficiency),
            definition: "The speed-up over the growth in ranks, if the problem is the same.",
          },
        ]),
      ),
      columns(
        runCard(comparison, "A", diff.before, reports[0]),
        runCard(comparison, "B", diff.after, reports[1]),
      ),
      tables.map(([key, title]) =>
        card(
          title,
          changeTable(key, diff[key] as Change[]),
          cutNote(comparison, key, "the largest changes"),
        ),
      ),
      unmeasured.length > 0 &&
        note(
          `Measured in neither run: ${unmeasured.map(([key]) => format.heading(key)).join(", ")}.`,
        ),
    ),
  ];
}
