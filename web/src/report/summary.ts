// The pieces of the first screen, which a comparison also shows for each run.
import { sum } from "d3-array";

import { bar, stackedBar, type Part } from "../kit/bars";
import { timeChart } from "../kit/charts";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { swatch } from "../kit/layout";
import type { TimeAxis } from "../kit/plot";
import { term } from "../kit/tooltip";
import { TERMS } from "./terms";
import type { Efficiency, Series, Time } from "./types";

export const ACCEPTABLE_EFFICIENCY = 0.8;

export function timeParts(
  computation: format.Value,
  mpi: format.Value,
  sync?: format.Value,
): Part[] {
  const parts: Part[] = [
    { label: "Computation", value: computation, colour: "blue", definition: TERMS.computation },
  ];
  if (mpi == null) return parts;
  if (sync == null)
    return [...parts, { label: "MPI", value: mpi, colour: "orange", definition: TERMS.mpi }];
  return [
    ...parts,
    {
      label: "MPI: sync, waiting for late ranks",
      value: sync,
      colour: "red",
      definition: TERMS.sync,
    },
    {
      label: "MPI: transfer and other waits",
      value: Math.max(0, mpi - sync),
      colour: "orange",
      definition: TERMS.otherMpi,
    },
  ];
}

export function meanParts(time: Time): Part[] {
  return timeParts(time.computation.mean, time.mpi?.mean, time.sync?.mean);
}

/** A bar and its figures. The full width stands for `whole`, by default the parts' sum. */
export function timeSplit(parts: Part[], whole?: number): Child {
  const total = sum(parts, (part) => part.value);
  const picture = stackedBar(parts, format.seconds, whole);
  picture.classList.add("large");
  return [
    picture,
    h(
      "div.split",
      parts.map((part) => [
        h("span", swatch(part.colour), term(part.label, part.definition)),
        h("span.number", format.seconds(part.value)),
        h("b.number", format.percent(format.ratio(part.value, total))),
      ]),
    ),
  ];
}

export function efficiencyMeters(efficiency: Efficiency): HTMLElement {
  const meter = (label: string, value: format.Value, definition: string): Child => [
    h("span", term(label, definition)),
    bar(value, (value ?? 0) >= ACCEPTABLE_EFFICIENCY ? "green" : "red", ACCEPTABLE_EFFICIENCY),
    h("b.number", format.percent(value)),
  ];
  return h(
    "div.meters",
    meter("Parallel efficiency", efficiency.parallel, TERMS.parallel),
    meter("Load balance", efficiency.load_balance, TERMS.loadBalance),
    meter("Communication", efficiency.communication, TERMS.communication),
  );
}

/** How long each bin is: the last may end early. */
export function binSeconds(series: Series, time: TimeAxis): number[] {
  return series.bins.map((bin) => Math.min(series.bin_seconds, time.to - bin.from_seconds));
}

/** Computation and MPI over time, as shares of the average rank's interval. */
export function activityChart(series: Series, time: TimeAxis, end = time.to): HTMLElement {
  const lengths = binSeconds(series, { ...time, to: end });
  const shares = (key: "computation_seconds" | "mpi_seconds"): format.Value[] =>
    series.bins.map((bin, i) => format.ratio(bin[key], lengths[i]));
  const lines = [
    {
      label: "Computation",
      colour: "blue" as const,
      definition: TERMS.computation,
      values: shares("computation_seconds"),
    },
    {
      label: "MPI",
      colour: "orange" as const,
      definition: TERMS.mpi,
      values: shares("mpi_seconds"),
    },
  ];
  return timeChart({
    label: "Share of time",
    format: format.percent,
    time,
    x: series.bins.map((bin) => bin.from_seconds),
    step: lengths.at(-1),
    series: lines.filter((line) => line.values.some(format.isMeasured)),
    stacked: true,
    max: 1,
  });
}
