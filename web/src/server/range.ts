// The range of time that a page covers: the last so many seconds (`last`), which is live, or a
// past one (`from` and `to`), which brushing a chart also sets.
import { button } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import * as state from "../kit/state";
import { popover } from "./widgets";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
export const USUAL_SECONDS = 15 * MINUTE;

/** Smaller times count from the start of a run, as inside a report. */
const LEAST_CLOCK_TIME = 1e9;

const WINDOWS: [number, string][] = [
  [5 * MINUTE, "Last 5 minutes"],
  [15 * MINUTE, "Last 15 minutes"],
  [HOUR, "Last hour"],
  [6 * HOUR, "Last 6 hours"],
  [DAY, "Last day"],
  [7 * DAY, "Last week"],
  [30 * DAY, "Last 30 days"],
];

/** For a link that leaves the range behind. */
export const NO_RANGE = { from: null, to: null, last: null };

export function now(): number {
  return Date.now() / 1000;
}

export function pastRange(): state.Range | null {
  const range = state.range();
  return range && range.from >= LEAST_CLOCK_TIME ? range : null;
}

function lastSeconds(): number | null {
  const last = state.getNumber("last");
  return last != null && last > 0 ? last : null;
}

/** For the API. Empty if the reader has chosen none, which leaves it to each route. */
export function rangeQuery(): { from?: number; to?: number } {
  const last = lastSeconds();
  return pastRange() ?? (last ? { from: -last } : {});
}

export function hasRange(): boolean {
  return rangeQuery().from != null;
}

/** As `format.date`, without the zone, for columns whose heading names it. */
export function clockTime(time: format.Value): string {
  return format.date(time).replace(" UTC", "");
}

/** "2026-01-31 14:05", with or without the time or its seconds, as UTC. */
function parseTime(text: string): number | null {
  const match = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?(?: ?(?:UTC|Z))?$/.exec(text.trim());
  if (!match) return null;
  const [, day, minute = "00:00", second = ":00"] = match;
  const time = Date.parse(`${day}T${minute}${second}Z`) / 1000;
  return clockTime(time).startsWith(`${day} `) && time >= LEAST_CLOCK_TIME ? time : null;
}

function goTo(from: number, to: number): void {
  state.go({ from: Math.floor(from), to: Math.ceil(to), last: null, offset: null });
}

function rangeForm(shown: state.Range, close: () => void): HTMLElement {
  const input = (name: string, time: number): HTMLInputElement =>
    h("input", { type: "text", value: clockTime(time), "data-key": name });
  const [start, end] = [input("range from", shown.from), input("range to", Math.ceil(shown.to))];
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    const [from, to] = [parseTime(start.value), parseTime(end.value)];
    if (from == null || to == null) problem.textContent = "Write a time as 2026-01-31 14:05.";
    else if (from >= to) problem.textContent = "The end must come after the start.";
    else {
      close();
      goTo(from, to);
    }
  };
  return h(
    "form.fields",
    { onsubmit },
    h("label", "From (UTC)", start),
    h("label", "To (UTC)", end),
    problem,
    h("button.primary", "Show this range"),
  );
}

function rangeLabel({ from, to }: state.Range): string {
  const [start, end] = [clockTime(from), format.date(to)];
  const day = start.slice(0, start.indexOf(" ") + 1);
  return `${start} to ${end.replace(day, "")}`;
}

function lastLabel(seconds: number): string {
  const inMinutes = seconds < HOUR && seconds % MINUTE === 0;
  return `Last ${inMinutes ? format.counted(seconds / MINUTE, "minute") : format.duration(seconds)}`;
}

function windowMenu(usual: string): HTMLElement {
  const [past, last] = [pastRange(), lastSeconds()];
  const windows = WINDOWS.filter(([, label]) => label !== usual);
  if (last && !windows.some(([seconds]) => seconds === last))
    windows.push([last, WINDOWS.find(([s]) => s === last)?.[1] ?? lastLabel(last)]);
  const menu = h(
    "select",
    {
      "aria-label": "Range of time",
      "data-key": "range",
      onchange: () => state.go({ last: menu.value || null, from: null, to: null, offset: null }),
    },
    h("option", { value: "" }, usual),
    windows.map(([value, label]) => h("option", { value, selected: value === last }, label)),
    past && h("option", { selected: true, disabled: true }, rangeLabel(past)),
  );
  return menu;
}

/** `usual` names what the page shows without a range, and `span` is when that is. */
export function rangeBar(usual = "Last 15 minutes", span?: state.Range): Child {
  const [past, last, end] = [pastRange(), lastSeconds(), now()];
  const shown = past ?? ((!last && span) || { from: end - (last ?? USUAL_SECONDS), to: end });
  const length = shown.to - shown.from;
  const shift = (label: string, sign: string, by: number): HTMLElement => {
    const control = button(sign, () => goTo(shown.from + by, shown.to + by), label);
    control.setAttribute("aria-label", (control.title = label));
    control.disabled = by > 0 && (!past || past.to >= end);
    return control;
  };
  return h(
    "div.control.screen-only",
    { role: "group", "aria-label": "Time" },
    shift("Earlier", "‹", -length),
    windowMenu(usual),
    shift("Later", "›", length),
    popover("Choose times", (close) => rangeForm(shown, close)),
    past && button("Reset", () => state.go({ ...NO_RANGE, offset: null })),
  );
}
