// Steps the map through a range of time. The URL's `at` is the start of the step on show.
import { bisectCenter } from "d3-array";

import { timeChart } from "../../kit/charts";
import { button } from "../../kit/controls";
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, toolbar } from "../../kit/layout";
import * as state from "../../kit/state";
import { dataStatus, redraw } from "../data";
import { isReaderBusy } from "../place";
import { clockTime, pastRange } from "../range";
import type { Series } from "./types";

export type Timeline = Series<"traffic" | "busiest">;

const FRAME_MS = 600;

let timer = 0;
addEventListener("hashchange", stop);

function stop(): void {
  clearInterval(timer);
  timer = 0;
}

/** The starts of the steps in which something was measured. */
function steps({ times, series }: Timeline): number[] {
  return times.filter((_, i) => format.isMeasured(series.busiest[i] ?? series.traffic[i]));
}

function position(starts: number[]): number | null {
  const at = state.getNumber("at");
  return at == null || !starts.length ? null : bisectCenter(starts, at);
}

/** The step on show, or null for the whole range. */
export function shownStep(timeline: Timeline | undefined): state.Range | null {
  const starts = timeline && pastRange() ? steps(timeline) : [];
  const from = starts[position(starts) ?? -1];
  return timeline && from != null ? { from, to: from + timeline.step } : null;
}

/** A range that ends now would slide under the steps, so it is fixed where it stands. */
function show(timeline: Timeline, at: number | null): void {
  const fixed = pastRange() ?? { from: Math.floor(timeline.from), to: Math.ceil(timeline.to) };
  state.remember({ ...fixed, last: null, at });
  redraw();
}

function play(timeline: Timeline): void {
  const starts = steps(timeline);
  const advance = (): void => {
    if (dataStatus().waiting || isReaderBusy()) return;
    const next = starts[(position(starts) ?? -1) + 1];
    if (next == null) stop();
    show(timeline, next ?? starts.at(-1) ?? null);
  };
  const now = position(starts) ?? 0;
  timer = setInterval(advance, FRAME_MS);
  show(timeline, starts[now < starts.length - 1 ? now : 0] ?? null);
}

export function playbackBar(timeline: Timeline): Child {
  const starts = steps(timeline);
  if (starts.length < 2) return null;
  const step = shownStep(timeline);
  const label = h("output", step ? format.date(step.from) : "Mean over the range");
  const chosen = (): number | null => starts[slider.valueAsNumber] ?? null;
  const slider = h("input.playhead", {
    type: "range",
    max: starts.length - 1,
    value: (step && position(starts)) ?? 0,
    "aria-label": "Moment",
    "aria-valuetext": step && clockTime(step.from),
    "data-key": "playhead",
    oninput: () => (label.textContent = format.date(chosen())),
    onchange: () => show(timeline, chosen()),
  });
  const toggle = (): void => (timer ? (stop(), redraw()) : play(timeline));
  return toolbar(
    button(timer ? "Stop" : "Play", toggle, "play"),
    slider,
    label,
    step && button("Whole range", () => (stop(), show(timeline, null))),
  );
}

export function timelineCard(timeline: Timeline): Child {
  if (!steps(timeline).length) return null;
  const { from, to, step, times, series } = timeline;
  const shared = { x: times, step, time: { from, to, clock: true }, height: 140 };
  const traffic = { label: "Sent by all hosts", values: series.traffic };
  const busiest = { label: "Busiest link", values: series.busiest, colour: "red" as const };
  const charts = h(
    "div.charts",
    h("div", timeChart({ ...shared, ...traffic, format: format.byteRate, series: [traffic] })),
    h("div", timeChart({ ...shared, ...busiest, format: format.percent, series: [busiest] })),
  );
  return card("The whole fabric over time", charts);
}
