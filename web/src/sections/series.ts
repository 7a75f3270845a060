// The run over time: which ranks were in MPI when, and traffic, CPU and memory beside that.
import { max } from "d3-array";

import { timeChart } from "../kit/charts";
import type { Colour } from "../kit/colours";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { heatMap, shareScale } from "../kit/lanes";
import { figures, note } from "../kit/layout";
import * as state from "../kit/state";
import { rangeWeights, ranksOn, rankState, span, timeAxis, weightedSum } from "../report/parts";
import type { Section } from "../report/section";
import { binSeconds } from "../report/summary";
import { TERMS } from "../report/terms";
import type { Band, Bin, Report, Series } from "../report/types";

function rangeFigures(report: Report, series: Series): Child {
  const weights = rangeWeights(
    report,
    series.bins[0]?.from_seconds ?? 0,
    series.bin_seconds,
    series.bins.length,
  );
  const total = (value: (bin: Bin) => format.Value): number =>
    weightedSum(series.bins.map(value), weights);
  // Bins only approximate where a long call's time fell, so the whole run takes the exact totals.
  const exact = state.range() ? null : report.time;
  const computation = exact?.computation.mean ?? total((bin) => bin.computation_seconds);
  const mpi = exact?.mpi?.mean ?? total((bin) => bin.mpi_seconds);
  const share = (part: number): string =>
    `${format.percent(format.ratio(part, computation + mpi))} of the average rank`;
  const memory = max(series.bins, (bin, i) => (weights[i] ? bin.max_resident_bytes : null));
  return figures([
    {
      label: "Computation",
      value: format.seconds(computation),
      detail: share(computation),
      definition: TERMS.computation,
    },
    series.bands && {
      label: "MPI",
      value: format.seconds(mpi),
      detail: share(mpi),
      definition: TERMS.mpi,
    },
    series.bands && {
      label: "Sent",
      value: format.bytes(total((bin) => bin.bytes_sent)),
      detail: "by all ranks",
      definition: TERMS.sent,
    },
    {
      label: "Peak memory",
      value: format.binaryBytes(memory),
      detail: "of one rank",
      definition: TERMS.memory,
    },
  ]);
}

function bandMap(report: Report, series: Series, bands: Band[], untitled: boolean): Child {
  return heatMap({
    label: "Share of time in MPI",
    definition: TERMS.mpiShare,
    format: format.percent,
    rowLabel: bands.some((band) => band.first_rank < band.last_rank) ? "Ranks" : "Rank",
    rows: bands.map((band) => ({
      label: span(band.first_rank, band.last_rank),
      values: band.mpi_share,
    })),
    time: timeAxis(report, untitled),
    start: series.bins[0]?.from_seconds ?? 0,
    step: series.bin_seconds,
    max: shareScale((series.bands ?? []).map((band) => band.mpi_share)),
    click: (row) => {
      const band = bands[row];
      if (band && band.first_rank === band.last_rank) state.go(rankState(band.first_rank));
    },
  });
}

function levelCharts(report: Report, series: Series): Child {
  const lengths = binSeconds(series, timeAxis(report));
  const perSecond = (key: keyof Bin): format.Value[] =>
    series.bins.map((bin, i) => format.ratio(bin[key], lengths[i]));
  const all: [string, format.Format, Colour, format.Value[]][] = [
    ["Sent", format.byteRate, "orange", perSecond("bytes_sent")],
    ["Cores a rank", format.number, "blue", perSecond("cpu_seconds")],
    ["Memory", format.binaryBytes, "purple", series.bins.map((bin) => bin.max_resident_bytes)],
  ];
  const measured = all.filter(([, , , values]) => values.some(format.isMeasured));
  return measured.map(([label, write, colour, values], i) => {
    const last = i === measured.length - 1;
    return timeChart({
      label,
      format: write,
      time: timeAxis(report, !last),
      x: series.bins.map((bin) => bin.from_seconds),
      step: lengths.at(-1),
      series: [{ label, colour, values }],
      height: last ? 116 : 100,
    });
  });
}

/** The bands that hold any of these ranks. */
function bandsOf(report: Report, ranks: number[]): Child {
  const { series } = report;
  const bands = series?.bands?.filter((band) =>
    ranks.some((rank) => band.first_rank <= rank && rank <= band.last_rank),
  );
  return series && bands?.length ? bandMap(report, series, bands, false) : null;
}

export default {
  keys: ["series"],
  title: "Ranks over time",
  tab: "Time",
  order: 200,
  followsRange: "always",
  job: (report) => {
    const { series } = report;
    return (
      series && [
        rangeFigures(report, series),
        h(
          "div",
          series.bands && bandMap(report, series, series.bands, true),
          levelCharts(report, series),
        ),
        note(
          `Each step is ${format.trimmed(format.duration)(series.bin_seconds)}; a range that cuts one takes its share of it. `,
          series.bins.length < 8 && [
            "For finer steps, record with ",
            h("code", "sonde run --interval 0.1"),
            ".",
          ],
        ),
      ]
    );
  },
  node: (report, node) =>
    bandsOf(
      report,
      ranksOn(report, node).map((row) => row.rank),
    ),
  rank: (report, rank) => bandsOf(report, [rank.rank]),
} satisfies Section;
