// Rows along the linked axis of time: a timeline of marks, and a heat map.
import { max, range } from "d3-array";
import type uPlot from "uplot";

import { paint, shades, type Ramp } from "./colours";
import { h, type Child } from "./dom";
import { shortened } from "./drawing";
import { isMeasured, trimmed, type Format, type Value } from "./format";
import { rampLegend } from "./layout";
import { axis, LEFT_AXIS_WIDTH, moment, plot, timeOptions, type TimeAxis } from "./plot";
import { term, tipRows } from "./tooltip";

/** Fills a row between two times. `top` and `height` choose a part of the row, from 0 to 1. */
export type Mark = (
  row: number,
  from: number,
  to: number,
  fill: string,
  top?: number,
  height?: number,
) => void;

export interface Lanes {
  /** What the rows are, as in "Rank". */
  label: string;
  rows: string[];
  time: TimeAxis;
  draw: (mark: Mark) => void;
  tip: (row: number, time: number) => Child;
  click?: (row: number) => void;
}

const ROW_HEIGHT = 26;
const MOST_HEIGHT = 256;
const LABEL_HEIGHT = 16;
const LABEL_CHARACTERS = 14;

function drawMarks(chart: uPlot, lanes: Lanes): void {
  const { ctx, bbox } = chart;
  const rowHeight = bbox.height / lanes.rows.length;
  const gap = rowHeight > 12 ? 1 : 0;
  const [start = 0, end = 1] = [chart.scales.x?.min, chart.scales.x?.max];
  const xOf = (time: number): number =>
    Math.round(
      bbox.left + (bbox.width * (Math.min(end, Math.max(start, time)) - start)) / (end - start),
    );
  ctx.save();
  lanes.draw((row, from, to, fill, top = 0, height = 1) => {
    if (to < start || from >= end) return;
    const y = Math.round(bbox.top + (row + top) * rowHeight);
    const bottom = Math.round(bbox.top + (row + top + height) * rowHeight);
    ctx.fillStyle = fill;
    ctx.fillRect(xOf(from), y, Math.max(1, xOf(to) - xOf(from)), Math.max(1, bottom - y - gap));
  });
  ctx.restore();
}

export function timeLanes(lanes: Lanes): HTMLElement {
  const { rows, time } = lanes;
  const height = Math.max(2 * ROW_HEIGHT, Math.min(MOST_HEIGHT, rows.length * ROW_HEIGHT));
  const labelled = range(
    0,
    rows.length,
    2 ** Math.max(0, Math.ceil(Math.log2((rows.length * LABEL_HEIGHT) / height))),
  );
  const rowAt = (y: number): number => Math.max(0, Math.min(rows.length - 1, Math.floor(y)));
  const options = (): Omit<uPlot.Options, "width" | "height"> => {
    const shared = timeOptions(time);
    const left = axis({
      label: lanes.label,
      size: LEFT_AXIS_WIDTH - 16,
      grid: { show: false },
      splits: () => labelled.map((row) => row + 0.5),
      values: () => labelled.map((row) => shortened(rows[row] ?? "", LABEL_CHARACTERS)),
    });
    return {
      ...shared,
      scales: { ...shared.scales, y: { dir: -1, range: () => [0, rows.length] } },
      axes: [...(shared.axes ?? []), left],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { ...shared.hooks, draw: [(chart) => drawMarks(chart, lanes)] },
    };
  };
  return plot({
    label: `${lanes.label} by time`,
    height: height + (time.untitled ? 32 : 48),
    data: [
      [time.from, time.to],
      [0, rows.length],
    ],
    options,
    tip: (x, y) => lanes.tip(rowAt(y), x),
    click: (_, y) => lanes.click?.(rowAt(y)),
  });
}

export interface HeatMap {
  /** What the colour shows. */
  label: string;
  definition?: string;
  format: Format;
  rowLabel: string;
  rows: { label: string; values: readonly Value[] }[];
  time: TimeAxis;

  /** Value i of a row holds from `start` + i * `step`. */
  start: number;
  step: number;

  /** Of the colour scale; by default the greatest value. */
  max?: number;
  ramp?: Ramp;
  click?: (row: number) => void;
}

/** A round top for a scale of shares, so that a small share does not look like a large one. */
export function shareScale(rows: (readonly Value[])[]): number {
  const most = max(rows, (values) => max(values, (value) => value)) ?? 0;
  return [0.001, 0.01, 0.1, 0.25, 0.5].find((top) => most <= 0.8 * top) ?? 1;
}

export function heatMap(map: HeatMap): HTMLElement {
  const { rows, start, step, time, ramp = "heat" } = map;
  const most = map.max ?? (max(rows, (row) => max(row.values, (value) => value)) || 1);
  const draw = (mark: Mark): void => {
    const shade = shades(ramp);
    const unmeasured = paint("wash");
    rows.forEach(({ values }, row) =>
      values.forEach((value, i) =>
        mark(
          row,
          start + i * step,
          start + (i + 1) * step,
          isMeasured(value) ? shade(value / most) : unmeasured,
        ),
      ),
    );
  };
  const tip = (row: number, at: number): Child => {
    const i = Math.floor((at - start) / step);
    const value = rows[row]?.values[i];
    return tipRows(`${map.rowLabel} ${rows[row]?.label}`, [
      ["From", moment(time, start + i * step)],
      [map.label, isMeasured(value) ? map.format(value) : "not measured"],
    ]);
  };
  return h(
    "figure",
    rampLegend(ramp, term(map.label, map.definition), map.format(0), trimmed(map.format)(most)),
    timeLanes({
      label: map.rowLabel,
      rows: rows.map((row) => row.label),
      time,
      draw,
      tip,
      click: map.click,
    }),
  );
}
