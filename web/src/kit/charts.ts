// Line charts: over time, and over any other quantity.
import { bisectCenter, bisectRight } from "d3-array";
import uPlot from "uplot";

import { paint, paletteColour, type Colour } from "./colours";
import { h, type Child } from "./dom";
import type { Format, Value } from "./format";
import { legend } from "./layout";
import { axis, LEFT_AXIS_WIDTH, moment, plot, ticksIn, timeOptions, type TimeAxis } from "./plot";
import { tipRows } from "./tooltip";

export interface Series {
  label: string;

  /** One for each x. What was not measured leaves a gap. */
  values: readonly Value[];
  colour?: Colour;
  definition?: string;
  dashed?: boolean;
}

interface Chart {
  /** Of the vertical axis. */
  label: string;
  format: Format;
  x: readonly number[];
  series: Series[];
  stacked?: boolean;

  /** For a chart under one with the same lines. */
  noLegend?: boolean;
  max?: number;
  height?: number;
}

export interface TimeChart extends Chart {
  time: TimeAxis;

  /** For screen readers, if `label` is only a unit. */
  name?: string;

  /** Each value then holds from its x to the next, and the last for this many seconds. */
  step?: number;
}

export interface LineChart extends Chart {
  xLabel: string;
  xFormat: Format;
  logX?: boolean;
  logY?: boolean;

  /** A shaded range, as of an error. */
  band?: { low: readonly Value[]; high: readonly Value[] };
}

type Line = Series & { colour: Colour };
type Column = (number | null)[];

const MOST_TIP_ROWS = 12;
const LEAST_LINE_POINTS = 3;

function coloured(series: Series[]): Line[] {
  return series.map((line, i) => ({ ...line, colour: line.colour ?? paletteColour(i) }));
}

function column(values: readonly Value[]): Column {
  return values.map((value) => value ?? null);
}

/** The lines in the order of drawing: stacked ones are summed, and the top one comes first. */
function layers(chart: Chart): { line: Line; values: Column }[] {
  const below = chart.x.map(() => 0);
  const stack = (value: number | null, i: number): number | null =>
    value == null ? null : (below[i] = (below[i] ?? 0) + value);
  const all = coloured(chart.series).map((line) => ({
    line,
    values: chart.stacked ? column(line.values).map(stack) : column(line.values),
  }));
  return all.reverse();
}

function style(chart: Chart, line: Line): uPlot.Series {
  const colour = paint(line.colour);
  return {
    stroke: colour,
    width: chart.stacked ? 0 : 1.5,
    fill: chart.stacked ? colour : chart.series.length === 1 ? `${colour}26` : undefined,
    dash: line.dashed ? [6, 4] : undefined,
    points: { show: !chart.stacked, size: 6, fill: colour },
  };
}

function fromZero(chart: Chart): uPlot.Scale {
  return { range: (_, least, most) => [Math.min(0, least || 0), chart.max ?? (most * 1.08 || 1)] };
}

function valuesTip(chart: Chart, title: string, i: number): Child {
  return tipRows(
    title,
    chart.series.slice(0, MOST_TIP_ROWS).map((line) => [line.label, chart.format(line.values[i])]),
  );
}

function withLegend(chart: Chart, drawing: HTMLElement): HTMLElement {
  return h(
    "figure",
    chart.series.length > 1 && !chart.noLegend && legend(coloured(chart.series)),
    drawing,
  );
}

export function timeChart(chart: TimeChart): HTMLElement {
  const { step, time, x } = chart;
  const lines = layers(chart);
  const end = (x.at(-1) ?? 0) + (step ?? 0);
  const closed = (values: Column): Column => (step ? [...values, values.at(-1) ?? null] : values);
  const options = (): Omit<uPlot.Options, "width" | "height"> => {
    const shared = timeOptions(time);
    const left = axis({
      label: chart.label,
      size: LEFT_AXIS_WIDTH - 16,
      ...ticksIn(chart.format),
      space: 22,
    });
    return {
      ...shared,
      scales: { ...shared.scales, y: fromZero(chart) },
      axes: [...(shared.axes ?? []), left],
      series: [
        {},
        ...lines.map(({ line }) => ({
          ...style(chart, line),
          ...((step || x.length >= LEAST_LINE_POINTS) && { points: { show: false } }),
          ...(step && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
        })),
      ],
    };
  };
  const tip = (at: number): Child => {
    const i = step ? bisectRight(x, at) - 1 : bisectCenter(x, at);
    const start = x[i];
    if (start == null || (step && at > end)) return null;
    return valuesTip(
      chart,
      moment(time, start) + (step ? ` to ${moment(time, x[i + 1] ?? end)}` : ""),
      i,
    );
  };
  const data: uPlot.AlignedData = [
    step ? [...x, end] : [...x],
    ...lines.map(({ values }) => closed(values)),
  ];
  return withLegend(
    chart,
    plot({
      label: `${chart.name ?? chart.label} over time`,
      height: chart.height ?? 150,
      data,
      options,
      tip,
    }),
  );
}

export function lineChart(chart: LineChart): HTMLElement {
  const { band, x } = chart;
  const lines = layers(chart);
  const edges = band ? [column(band.high), column(band.low)] : [];
  const logarithmic = 3;
  const options = (): Omit<uPlot.Options, "width" | "height"> => ({
    scales: {
      x: { time: false, ...(chart.logX && { distr: logarithmic, log: 2 }) },
      y: chart.logY ? { distr: logarithmic } : fromZero(chart),
    },
    axes: [
      axis({ label: chart.xLabel, size: 24, ...ticksIn(chart.xFormat) }),
      axis({ label: chart.label, size: 68, ...ticksIn(chart.format) }),
    ],
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    series: [
      {},
      ...edges.map(() => ({ width: 0, stroke: "transparent", points: { show: false } })),
      ...lines.map(({ line }) => ({
        ...style(chart, line),
        ...(!chart.stacked && { fill: undefined }),
      })),
    ],
    bands: band ? [{ series: [1, 2], fill: `${paint("sky")}40` }] : [],
  });
  const tip = (at: number): Child => {
    const i = bisectCenter(x, at);
    return valuesTip(chart, `${chart.xLabel}: ${chart.xFormat(x[i])}`, i);
  };
  const data: uPlot.AlignedData = [[...x], ...edges, ...lines.map(({ values }) => values)];
  return withLegend(
    chart,
    plot({ label: chart.label, height: chart.height ?? 260, data, options, tip }),
  );
}
