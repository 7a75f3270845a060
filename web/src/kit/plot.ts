// What the uPlot charts share: axes in the theme's colours, and one linked axis of time.
import uPlot from "uplot";

import { CHART_FONT, paint } from "./colours";
import { drawn } from "./drawing";
import type { Child } from "./dom";
import * as format from "./format";
import * as state from "./state";
import { hideTip, showTip } from "./tooltip";

/** Charts with the same span line up, share a cursor, and zoom together when one is brushed. */
export interface TimeAxis extends state.Range {
  /** Seconds since the epoch, instead of since the start of the run. */
  clock?: boolean;

  /** Leaves the axis's title to a chart further down. */
  untitled?: boolean;
}

/** The same for every chart over time, so that they line up. */
export const LEFT_AXIS_WIDTH = 112;
const LEAST_BRUSH_PIXELS = 4;

export function axis(more: uPlot.Axis): uPlot.Axis {
  const line = { stroke: paint("line"), width: 1 };
  return {
    stroke: paint("muted"),
    font: CHART_FONT,
    labelFont: CHART_FONT,
    labelSize: 16,
    grid: line,
    ticks: { ...line, size: 4 },
    ...more,
  };
}

const POWERS_OF_TWO = Array.from({ length: 60 }, (_, power) => 2 ** power);

/** Ticks at numbers that are round in these units. */
export function ticksIn(write: format.Format): uPlot.Axis {
  const isWhole = [format.bytes, format.byteRate].includes(write);
  const label = (tick: number | null): string =>
    tick == null || (isWhole && tick % 1) ? "" : format.trimmed(write)(tick);
  return {
    values: (_, ticks) => ticks.map(label),
    ...(write === format.binaryBytes && { incrs: POWERS_OF_TWO }),
  };
}

/** A moment on the axis, for a tip. */
export function moment(time: TimeAxis, value: number): string {
  return time.clock ? format.date(value) : format.duration(value);
}

export function shownRange(time: TimeAxis): state.Range {
  const brushed = state.range();
  return brushed && brushed.from < time.to && brushed.to > time.from ? brushed : time;
}

function brush(plot: uPlot): void {
  const { left, width } = plot.select;
  if (width < LEAST_BRUSH_PIXELS || !plot.over.matches(":hover, .pressed")) return;
  const [from, to] = [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")];
  const digits = Math.min(9, Math.max(0, 2 - Math.floor(Math.log10(to - from))));
  state.go({ from: Number(from.toFixed(digits)), to: Number(to.toFixed(digits)) });
}

const [MINUTE, DAY] = [60, 86400];

/** Ticks as ISO 8601 writes them, down to what tells them apart. The title has the first date. */
function clockAxis(time: TimeAxis, from: number): uPlot.Axis {
  const write = (tick: number, step: number): string => {
    const [day = "", clock = ""] = new Date(Math.round(tick * 1000)).toISOString().split("T");
    if (step >= DAY || tick % DAY === 0) return day;
    return clock.slice(0, step >= MINUTE ? 5 : step >= 1 ? 8 : 12);
  };
  return axis({
    label: time.untitled ? undefined : `Time (UTC), from ${format.date(from).slice(0, 10)}`,
    size: 24,
    space: 84,
    values: (_, ticks, _axis, _space, step) => ticks.map((tick) => write(tick, step)),
  });
}

export function timeOptions(
  time: TimeAxis,
): Pick<uPlot.Options, "scales" | "axes" | "cursor" | "hooks" | "tzDate"> {
  const { from, to } = shownRange(time);
  const label = time.untitled ? undefined : "Time since the start (s)";
  return {
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    scales: { x: { time: !!time.clock, range: () => [from, to] } },
    axes: [time.clock ? clockAxis(time, from) : axis({ label, size: 24 })],
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: true, y: false, setScale: false },
      sync: { key: "time" },
      bind: { dblclick: () => () => (state.go({ from: null, to: null }), null) },
    },
    hooks: { setSelect: [brush] },
  };
}

export interface Plot {
  label: string;
  height: number;
  data: uPlot.AlignedData;

  /** Called for each drawing, as colours may have changed. */
  options: () => Omit<uPlot.Options, "width" | "height">;

  /** For the point under the pointer, in the scales' units. */
  tip: (x: number, y: number) => Child;
  click?: (x: number, y: number) => void;
}

function listen(plot: uPlot, { tip, click }: Plot): void {
  const pointOf = (event: MouseEvent): [number, number] => {
    const { left, top } = plot.over.getBoundingClientRect();
    return [plot.posToVal(event.clientX - left, "x"), plot.posToVal(event.clientY - top, "y")];
  };
  let pressedAt = 0;
  plot.over.addEventListener("pointerdown", (event) => {
    pressedAt = event.clientX;
    plot.over.classList.add("pressed");
    addEventListener("pointerup", () => setTimeout(() => plot.over.classList.remove("pressed")), {
      once: true,
    });
  });
  plot.over.addEventListener("click", (event) => {
    if (Math.abs(event.clientX - pressedAt) < LEAST_BRUSH_PIXELS) click?.(...pointOf(event));
  });
  plot.over.addEventListener("pointerleave", hideTip);
  plot.over.addEventListener("pointermove", (event) => {
    const content = tip(...pointOf(event));
    if (content) showTip(event.clientX, event.clientY, content);
    else hideTip();
  });
}

export function plot(description: Plot): HTMLElement {
  const { label, height, data, options } = description;
  return drawn(label, height, (host, width) => {
    const frame = {
      width,
      height,
      legend: { show: false },
      padding: [8, 16, 0, 0] as uPlot.Padding,
    };
    const chart = new uPlot({ ...frame, ...options() }, data, host);
    listen(chart, description);
    return () => chart.destroy();
  });
}
