// A whole report: its tabs, and the sections of the chosen one.
import "../styles/report.css";

import { group } from "d3-array";

import { button, link } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, note, toolbar } from "../kit/layout";
import * as state from "../kit/state";
import { hasData, sectionsOf, whyUnmeasured } from "./catalogue";
import { drillDown } from "./drill_down";
import { RANKS_TAB, sectionLink, tabId, wholeRun } from "./parts";
import type { Section } from "./section";
import type { Report } from "./types";

const LEAST_SECTIONS_FOR_CONTENTS = 4;

function titleOf(report: Report, { title, followsRange }: Section): Child {
  const range = state.range();
  const drilled = state.get("rank") ?? state.get("node");
  if (!range || !followsRange || (followsRange === "job" && drilled != null))
    return wholeRun(report, title);
  const [from, to] = [range.from, range.to].map(format.trimmed(format.duration));
  return [title, h("span.scope", `${from} to ${to}`)];
}

/** A fault in one section leaves the others standing. */
function sectionCard(report: Report, section: Section, content: () => Child): Child {
  let element: HTMLElement;
  try {
    const children = content();
    if (!children) return null;
    element = section.ownCards
      ? h("div.stack", children)
      : card(titleOf(report, section), children);
  } catch (error) {
    console.error(error);
    element = card(section.title, note(`This section could not be drawn: ${String(error)}`));
  }
  element.dataset.keys = section.keys.filter((key) => key in report).join(" ");
  return element;
}

function jobCards(report: Report, all: Section[], tab: string): Child {
  const sections = all.filter((section) => section.tab === tab);
  const isFirstWithKey = (section: Section): boolean =>
    all.find(({ keys }) => keys[0] === section.keys[0]) === section;
  const [measured, unmeasured] = [true, false].map((wanted) =>
    sections.filter((section) => hasData(report, section) === wanted),
  );
  return [
    measured?.map((section) => sectionCard(report, section, () => section.job(report, all))),
    unmeasured
      ?.filter(isFirstWithKey)
      .map((section) =>
        h(
          "section.card.unmeasured",
          { "data-keys": section.keys.join(" ") },
          h("h2", section.title),
          whyUnmeasured(report, section),
        ),
      ),
  ];
}

function incompleteBanner(report: Report): Child {
  const { incomplete_because: why, state: runState } = report.run;
  if (report.complete) return null;
  return h(
    "p.banner.warning",
    h("b", runState === "running" ? "Still running. " : "Incomplete run. "),
    why && `${format.sentence(why)} `,
    Array.isArray(report.unfinished) &&
      report.unfinished.length > 0 &&
      sectionLink("unfinished", "Where the ranks were"),
  );
}

/** The brushed range, which can also be typed. */
function rangeControls(report: Report): HTMLElement {
  const range = state.range() ?? {
    from: report.run.from_seconds ?? 0,
    to: report.run.to_seconds ?? 0,
  };
  const apply = (): void => state.go({ from: from.value, to: to.value });
  const input = (label: string, value: number): HTMLInputElement =>
    h("input", {
      type: "text",
      inputmode: "decimal",
      "aria-label": label,
      "data-key": label,
      value: state.range() ? value : Number(value.toPrecision(4)),
      onkeydown: (event: KeyboardEvent) => event.key === "Enter" && apply(),
    });
  const [from, to] = [input("From second", range.from), input("To second", range.to)];
  return toolbar(
    h(
      "span.control",
      h("span.label", "Time range (s)"),
      from,
      "to",
      to,
      button("Apply", apply),
      state.range() && button("Whole run", () => state.go({ from: null, to: null })),
    ),
    h("small.screen-only", "Or drag across any chart over time"),
  );
}

/** Links to the sections of a long tab. */
function contents(report: Report, all: Section[], tab: string): Child {
  const shown = all.filter((section) => section.tab === tab && hasData(report, section));
  return (
    shown.length >= LEAST_SECTIONS_FOR_CONTENTS &&
    tab !== RANKS_TAB &&
    h(
      "nav.toolbar.screen-only",
      { "aria-label": "On this tab" },
      shown.slice(1).map(({ keys, title }) => sectionLink(keys[0] ?? "", title)),
    )
  );
}

function tabContent(report: Report, all: Section[], tab: string): Child {
  const measured = all.filter((section) => hasData(report, section));
  const drilled =
    tab === RANKS_TAB &&
    drillDown(report, measured, (section, content) => sectionCard(report, section, content));
  return drilled || jobCards(report, all, tab);
}

/** Everything under the masthead. It uses the URL's `tab`, `show`, `node`, `rank`, `from` and `to`. */
export function reportView(report: Report, printing = false): Child {
  const sections = sectionsOf(report);
  const tabs = [...group(sections, (section) => section.tab).keys()];
  if (printing) {
    const printed = tabs.filter((tab) =>
      sections.some((section) => section.tab === tab && hasData(report, section)),
    );
    return h(
      "main.stack",
      incompleteBanner(report),
      printed.map((tab, i) => [i > 0 && h("h2.tab-title", tab), tabContent(report, sections, tab)]),
    );
  }

  const shown = sections.find((section) => section.keys.includes(state.get("show") ?? ""))?.tab;
  const chosen = shown ?? tabs.find((tab) => tabId(tab) === state.get("tab")) ?? tabs[0] ?? "";
  if (shown) state.remember({ tab: tabId(shown), show: state.get("show") });
  const tabLink = (tab: string): HTMLElement => {
    const anchor = link({ tab: tabId(tab), node: null, rank: null }, tab);
    anchor.dataset.key = `tab ${tab}`;
    if (tab === chosen) anchor.setAttribute("aria-current", "page");
    return anchor;
  };
  const overTime = sections.some(
    (section) => section.tab === chosen && section.followsRange && hasData(report, section),
  );
  const ranged = state.range() || (overTime && chosen !== tabs[0]);
  return [
    h("nav.tabs", { "aria-label": "Parts of the report" }, tabs.map(tabLink)),
    h(
      "main.stack",
      incompleteBanner(report),
      h(
        "div.toolbar.tab-tools",
        ranged && rangeControls(report),
        contents(report, sections, chosen),
      ),
      tabContent(report, sections, chosen),
    ),
  ];
}
