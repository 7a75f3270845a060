// Keeps live pages up to date, and says whether they are.
import { button } from "../kit/controls";
import { fill, h } from "../kit/dom";
import * as format from "../kit/format";
import { session } from "./api";
import { dataStatus, redraw, refreshLive } from "./data";
import { isReaderBusy } from "./place";
import { now, pastRange } from "./range";
import { badge } from "./widgets";

const PAUSE_MS = 2000;

const indicator = h("span.liveness.screen-only");
let paused = false;
let held = false;
let updated = now();

export function liveIndicator(): HTMLElement {
  const { live, outage } = dataStatus();
  const toggle = (): void => {
    paused = !paused;
    redraw();
  };
  const label = outage
    ? badge("Out of date", "red")
    : paused || held
      ? badge(paused ? "Paused" : "Held while you work", "orange")
      : badge("Live", "green");
  label.title = `Updated ${format.date(updated)}`;
  if (live) fill(indicator, label, button(paused ? "Resume" : "Pause", toggle, "pause"));
  else fill(indicator, pastRange() && badge("Past", "grey"));
  return indicator;
}

export function outageBanner(): HTMLElement | undefined {
  const { outage } = dataStatus();
  const age = `These figures are from ${format.date(updated)}.`;
  return outage && h("p.banner.warning", { role: "alert" }, h("b", outage.message), " ", age);
}

async function update(): Promise<void> {
  if (paused || document.hidden || !session.user || !dataStatus().live) return;
  if (!isReaderBusy()) await refreshLive();
  const wasHeld = held;
  held = isReaderBusy();
  if (held) return void (wasHeld || liveIndicator());
  if (!dataStatus().outage) updated = now();
  redraw();
}

export async function keepLive(): Promise<never> {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    await update();
  }
}
