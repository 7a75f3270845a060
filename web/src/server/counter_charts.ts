// A card of counters over time, one chart each, on one linked axis.
import { timeChart } from "../kit/charts";
import { h, type Child } from "../kit/dom";
import { isMeasured, type Value } from "../kit/format";
import { note } from "../kit/layout";
import type { TimeAxis } from "../kit/plot";
import { term } from "../kit/tooltip";
import type { Query } from "./api";
import { counterChoice, definitionOf, formatOf, type Counter } from "./counters";
import { withData } from "./data";
import { empty } from "./page";
import { rangeQuery } from "./range";
import { headedCard } from "./widgets";

/** Value i of a series holds from `times[i]` for `step` seconds. */
export interface Steps {
  from: number;
  to: number;
  step: number;
  times: number[];
}

interface Series extends Steps {
  series: Record<string, Value[] | undefined>;
}

export interface CounterCharts {
  live?: boolean;
  title: Child;
  path: string;
  query?: Query;
  offered: Counter[];
  usual: string[];
}

const AXIS_LABELS: Record<string, string> = { cores: "Cores", share: "Share", count: "Rate" };

export function clockAxis({ from, to }: Steps): TimeAxis {
  return { from, to: Math.max(to, from + 1), clock: true };
}

function chart(answer: Series, counter: Counter): HTMLElement {
  const { name, title, total, unit } = counter;
  return h(
    "div",
    { "data-counter": name },
    h("h3", term(title, definitionOf(counter))),
    timeChart({
      label: AXIS_LABELS[unit] ?? (total || unit === "bytes/s" ? "Rate" : "Size"),
      name: title,
      format: formatOf(counter, true),
      max: unit === "share" ? 1 : undefined,
      time: clockAxis(answer),
      x: answer.times,
      step: answer.step,
      series: [{ label: title, values: answer.series[name] ?? [] }],
      height: 150,
    }),
  );
}

function charts(answer: Series, chosen: Counter[]): Child {
  const answered = chosen.filter(({ name }) => answer.series[name]);
  const measured = answered.filter(({ name }) => answer.series[name]?.some(isMeasured));
  const absent = answered.filter((counter) => !measured.includes(counter));
  if (!measured.length)
    return empty(
      "These counters were not measured in this range.",
      "They come from ",
      h("code", "sonde run --server"),
      ", and from ",
      h("code", "sonde agent"),
      " on a node.",
    );
  return [
    h(
      "div.charts",
      measured.map((counter) => chart(answer, counter)),
    ),
    absent.length > 0 && note(`Not measured: ${absent.map(({ title }) => title).join(", ")}.`),
  ];
}

export function counterCharts({ title, path, offered, usual, ...more }: CounterCharts): Child {
  const { chosen, element } = counterChoice("charts", "Counters", offered, usual);
  const query = { counters: chosen.map(({ name }) => name).join(), ...rangeQuery(), ...more.query };
  return headedCard(
    title,
    element,
    chosen.length
      ? withData<Series>(path, query, (answer) => charts(answer, chosen), more)
      : empty("No counter is chosen."),
  );
}
