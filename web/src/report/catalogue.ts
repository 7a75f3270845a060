// The sections of one report: those with a module, and plain ones for the rest of its JSON.
import modules from "every:sections";

import { h, type Child } from "../kit/dom";
import { heading } from "../kit/format";
import { plain } from "../kit/plain";
import type { Section } from "./section";
import type { Report } from "./types";

const NOT_SECTIONS = ["schema", "ranks", "complete", "page", "rank", "cut"];

function plainSection(key: string): Section {
  return {
    keys: [key],
    title: heading(key),
    tab: "More",
    order: 850,
    job: (report) => plain(key, report[key]),
  };
}

/** In order. */
export function sectionsOf(report: Report): Section[] {
  const known = modules as Section[];
  const claimed = new Set([...NOT_SECTIONS, ...known.flatMap((section) => section.keys)]);
  const unclaimed = Object.keys(report).filter((key) => !claimed.has(key) && report[key] != null);
  return [...known, ...unclaimed.map(plainSection)]
    .filter((section) => section.keys.some((key) => key in report))
    .sort((a, b) => a.order - b.order);
}

export function hasData(report: Report, section: Section): boolean {
  return section.keys.some((key) => report[key] != null);
}

/** Why a section has no data, and what to do about it. */
export function whyUnmeasured(report: Report, section: Section): Child {
  const gap = report.not_measured.find(({ what }) => section.keys.includes(what));
  return [
    h("p", gap ? `Not measured: ${gap.why}.` : "Not measured."),
    section.howToMeasure && h("p.note", section.howToMeasure),
  ];
}
