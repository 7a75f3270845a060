// A program's predicted time against the number of ranks.
import "../styles/report.css";

import { sort } from "d3-array";

import { lineChart, type LineChart } from "../kit/charts";
import type { Colour } from "../kit/colours";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, columns, figures, note } from "../kit/layout";
import { numberColumn, optional, table } from "../kit/table";
import { masthead } from "./masthead";

const PARTS = [
  { key: "computation", colour: "blue", definition: "On the host: a GPU program's overhead." },
  { key: "kernels", colour: "green", definition: "On the GPU." },
  { key: "copies", colour: "yellow", definition: "Between the host and the GPU." },
  { key: "halo", colour: "orange", definition: "All point-to-point messages." },
  { key: "collectives", colour: "purple", definition: "Without the wait for late ranks." },
  { key: "waiting", colour: "red", definition: "For ranks that have more to do, or are late." },
  { key: "other", colour: "grey", definition: "Time in MPI that the model does not explain." },
] as const satisfies readonly { key: string; colour: Colour; definition: string }[];

interface Row {
  ranks: number;
  nodes: number;
  dims: number[] | null;
  seconds: number;
  low_seconds: format.Value;
  high_seconds: format.Value;
  efficiency: format.Value;
  components: Record<(typeof PARTS)[number]["key"], number>;
}

interface Measured {
  run: string;
  ranks: number;
  measured_seconds: number;
  error: format.Value;
}

type Check = Row & Measured & { within_range: boolean | null };

export interface Prediction {
  scaling: "weak" | "strong";
  reference_ranks: number;
  predictions: Row[];
  limit: { ranks: format.Value; text: string };
  inputs: Measured[];
  checks: Check[];
  mean_error: format.Value;
  unreliable_because: string[];
  warnings: string[];
  assumptions: string[];
}

/** One row for each size, the checked ones too. */
function bySize({ predictions, checks }: Prediction): Row[] {
  const rows = new Map([...checks, ...predictions].map((row) => [row.ranks, row]));
  return sort(rows.values(), (row) => row.ranks);
}

function againstRanks(rows: Row[], chart: Omit<LineChart, "x" | "xLabel" | "xFormat">): Child {
  const x = rows.map((row) => row.ranks);
  return lineChart({ ...chart, x, xLabel: "Ranks", xFormat: format.exact, logX: true });
}

function timeChart(prediction: Prediction, rows: Row[]): Child {
  const runs = [...prediction.inputs, ...prediction.checks];
  const measured = rows.map((row) => runs.find((run) => run.ranks === row.ranks)?.measured_seconds);
  return againstRanks(rows, {
    label: "Time",
    format: format.seconds,
    logY:
      prediction.scaling === "strong" && rows.every((row) => (row.low_seconds ?? row.seconds) > 0),
    series: [
      { label: "Predicted", values: rows.map((row) => row.seconds) },
      ...(measured.some(format.isMeasured)
        ? [{ label: "Measured", values: measured, dashed: true }]
        : []),
    ],
    band: { low: rows.map((row) => row.low_seconds), high: rows.map((row) => row.high_seconds) },
  });
}

function partsChart(rows: Row[]): Child {
  return againstRanks(rows, {
    label: "Share of the time",
    format: format.percent,
    stacked: true,
    max: 1,
    series: PARTS.filter(({ key }) => rows.some((row) => row.components[key] > 0)).map((part) => ({
      ...part,
      label: format.capitalised(part.key),
      values: rows.map((row) => format.ratio(row.components[part.key], row.seconds)),
    })),
  });
}

function charts(prediction: Prediction, rows: Row[]): Child {
  const efficiency = [{ label: "Efficiency", values: rows.map((row) => row.efficiency) }];
  return [
    card("Time", timeChart(prediction, rows), note("The shaded band is the error range.")),
    columns(
      card("Components", partsChart(rows)),
      card(
        `Efficiency against ${format.counted(prediction.reference_ranks, "rank")}`,
        againstRanks(rows, { label: "Efficiency", format: format.percent, series: efficiency }),
      ),
    ),
  ];
}

function rowTable(rows: Row[]): Child {
  return table<Row>({
    id: "predictions",
    rows,
    columns: [
      numberColumn("Ranks", format.exact, (row) => row.ranks),
      numberColumn("Nodes", format.exact, (row) => row.nodes),
      rows.some((row) => row.dims) && { label: "Grid", value: (row) => row.dims?.join(" × ") },
      numberColumn("Time", format.seconds, (row) => row.seconds),
      numberColumn("Low", format.seconds, (row) => row.low_seconds),
      numberColumn("High", format.seconds, (row) => row.high_seconds),
      numberColumn("Efficiency", format.percent, (row) => row.efficiency),
      ...PARTS.map(({ key, definition }) =>
        optional(
          numberColumn<Row>(
            format.capitalised(key),
            format.seconds,
            (row) => row.components[key],
            definition,
          ),
        ),
      ),
    ],
  });
}

function checkTable(rows: Check[]): Child {
  return table<Check>({
    id: "checks",
    rows,
    columns: [
      { label: "Run", value: (row) => row.run },
      numberColumn("Ranks", format.exact, (row) => row.ranks),
      numberColumn("Measured", format.seconds, (row) => row.measured_seconds),
      numberColumn("Predicted", format.seconds, (row) => row.seconds),
      numberColumn("Error", format.signed(format.percent), (row) => row.error),
      {
        label: "In range",
        value: (row) => (row.within_range == null ? null : row.within_range ? "yes" : "no"),
      },
    ],
  });
}

function headline({ unreliable_because, warnings }: Prediction): string {
  if (unreliable_because.length) return "Do not rely on this prediction";
  return warnings.length ? "An uncertain prediction" : "A prediction";
}

export function predictionView(prediction: Prediction): Child {
  const { inputs, checks } = prediction;
  const warnings = [...prediction.unreliable_because, ...prediction.warnings];
  const rows = bySize(prediction);
  const largest = rows.at(-1);
  const sources = inputs.map(
    (run) => `${format.baseName(run.run)} (${format.counted(run.ranks, "rank")})`,
  );
  return [
    masthead(
      `Predicted ${prediction.scaling} scaling`,
      `From ${sources.join(", ") || "the terms given"}`,
    ),
    h(
      "main.stack",
      h(
        "section.card.verdict",
        { class: !warnings.length && "good" },
        h("div", h("h2", headline(prediction)), h("p", prediction.limit.text)),
        figures([
          largest && {
            label: `At ${format.counted(largest.ranks, "rank")}`,
            value: format.duration(largest.seconds),
            detail:
              largest.low_seconds != null &&
              `${format.duration(largest.low_seconds)} to ${format.duration(largest.high_seconds)}`,
          },
          largest && { label: "Efficiency there", value: format.percent(largest.efficiency) },
          checks.length > 0 && {
            label: "Error on real runs",
            value: format.percent(prediction.mean_error),
          },
        ]),
      ),
      warnings.map((text) => h("p.banner.warning", text)),
      rows.length > 1 && charts(prediction, rows),
      card("By number of ranks", rowTable(rows)),
      checks.length > 0 && card("Against real runs", checkTable(checks)),
      card(
        "Assumptions",
        h(
          "ul",
          prediction.assumptions.map((text) => h("li", text)),
        ),
      ),
    ),
  ];
}
