// I/O over time: in all, by rank and by file.
import { max, sum } from "d3-array";

import { timeChart } from "../kit/charts";
import { paint } from "../kit/colours";
import { link } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { heatMap, shareScale, timeLanes, type Mark } from "../kit/lanes";
import { figures, legend, note } from "../kit/layout";
import * as state from "../kit/state";
import { numberColumn, table } from "../kit/table";
import { tipRows } from "../kit/tooltip";
import {
  binStarts,
  IO_TAB,
  ioShare,
  isLowest,
  layerName,
  type Flow,
  type Io,
  type SlowPhase,
} from "../report/io";
import { rangeWeights, rankState, span, timeAxis, weightedSum } from "../report/parts";
import type { Section } from "../report/section";
import type { Report } from "../report/types";

const DIRECTIONS = [
  { key: "bytes_read", label: "Read", colour: "green" },
  { key: "bytes_written", label: "Written", colour: "purple" },
] as const;

const MOST_FILES = 10;
const LEAST_MARK_HEIGHT = 0.2;

/** Those that add up. A recording may have only an upper layer, as an imported one can. */
function summable<Row extends { layer: string }>(layers: Row[]): Row[] {
  return layers.some(isLowest) ? layers.filter(isLowest) : layers.slice(0, 1);
}

function totalFlow({ timeline }: Io, key: "bytes_read" | "bytes_written"): number[] {
  const layers = summable(timeline.layers);
  return binStarts(timeline).map((_, i) => sum(layers, (layer) => layer[key][i]));
}

function weightsOf(report: Report, { timeline }: Io): number[] {
  return rangeWeights(report, timeline.from_seconds, timeline.bin_seconds, timeline.bins);
}

function totals(report: Report, io: Io): Child {
  const weights = weightsOf(report, io);
  const whole = !state.range();
  const share = ioShare(report);
  return figures([
    ...DIRECTIONS.map(({ key, label }) => ({
      label,
      value: format.bytes(
        whole
          ? sum(summable(io.layers), (layer) => layer[key])
          : Math.round(weightedSum(totalFlow(io, key), weights)),
      ),
    })),
    whole && {
      label: "Files",
      value: format.exact(io.file_count),
      definition: "A file counts once for each layer that used it.",
    },
    whole && {
      label: "Time in I/O",
      value: format.seconds(io.seconds?.mean),
      detail: share != null && `${format.percent(share)} of the average rank`,
    },
    whole && {
      label: "Fastest phase",
      value: format.byteRate(io.peak_bytes_per_second),
      definition:
        "Bytes over length, for the fastest stretch of I/O. That includes waiting in sync and close, so a step of the chart can be higher.",
    },
  ]);
}

function rateChart(report: Report, io: Io): Child {
  const step = io.timeline.bin_seconds;
  return timeChart({
    label: "All ranks",
    format: format.byteRate,
    time: timeAxis(report, true),
    x: binStarts(io.timeline),
    step,
    stacked: true,
    height: 120,
    series: DIRECTIONS.map(({ key, label, colour }) => ({
      label,
      colour,
      values: totalFlow(io, key).map((bytes) => bytes / step),
    })),
  });
}

function rankMap(report: Report, { timeline }: Io, bands = timeline.ranks): Child {
  return (
    bands.length > 0 &&
    heatMap({
      label: "Share of time in I/O",
      format: format.percent,
      rowLabel: "Rank",
      rows: bands.map((band) => ({
        label: span(band.first_rank, band.last_rank),
        values: band.io_share,
      })),
      time: timeAxis(report, bands === timeline.ranks),
      start: timeline.from_seconds,
      step: timeline.bin_seconds,
      max: shareScale(timeline.ranks.map((band) => band.io_share)),
      click: (row) => {
        const band = bands[row];
        if (band && band.first_rank === band.last_rank) state.go(rankState(band.first_rank));
      },
    })
  );
}

/** The files that moved most in the range. */
function fileLanes(report: Report, io: Io): Child {
  const { from_seconds: start, bin_seconds: step } = io.timeline;
  const weights = weightsOf(report, io);
  const moved = (file: Flow): number =>
    sum(DIRECTIONS, ({ key }) => weightedSum(file[key], weights));
  const files = io.timeline.files
    .filter(moved)
    .sort((a, b) => moved(b) - moved(a))
    .slice(0, MOST_FILES);
  if (!files.length) return null;
  const drawFile = (mark: Mark, file: Flow, row: number): void => {
    const totalAt = (i: number): number => sum(DIRECTIONS, ({ key }) => file[key][i]);
    const most = max(weights, (_, i) => totalAt(i)) ?? 1;
    const fills = DIRECTIONS.map(({ colour }) => paint(colour));
    weights.forEach((_, i) => {
      const total = totalAt(i);
      const height = 0.9 * Math.max(LEAST_MARK_HEIGHT, total / most);
      let top = 1;
      DIRECTIONS.forEach(({ key }, direction) => {
        const part = total && (height * (file[key][i] ?? 0)) / total;
        top -= part;
        if (part)
          mark(row, start + i * step, start + (i + 1) * step, fills[direction] ?? "", top, part);
      });
    });
  };
  return h(
    "figure",
    legend(
      DIRECTIONS.map((direction) => ({
        ...direction,
        definition: "The height of a mark is its bytes, on the file's own scale.",
      })),
    ),
    timeLanes({
      label: "File",
      rows: files.map((file) => format.baseName(file.path)),
      time: timeAxis(report),
      draw: (mark) => files.forEach((file, row) => drawFile(mark, file, row)),
      tip: (row, time) => {
        const file = files[row];
        const i = Math.floor((time - start) / step);
        return (
          file &&
          tipRows(
            `${file.path} (${layerName(file.layer)})`,
            DIRECTIONS.map(({ key, label }) => [
              label,
              format.byteRate(format.ratio(file[key][i], step)),
            ]),
          )
        );
      },
    }),
    files.length < io.file_count && note(`Only the files that took the most time have a timeline.`),
  );
}

function slowPhases(report: Report, io: Io): Child {
  const rows = io.slow_phases.filter((phase) =>
    state.overlap(state.range(), phase.from_seconds, phase.to_seconds),
  );
  const zoom = ({ from_seconds: from, to_seconds: to }: SlowPhase): Child =>
    link(
      { from: Math.max(timeAxis(report).from, 2 * from - to), to: 2 * to - from },
      `${format.duration(from)} to ${format.duration(to)}`,
    );
  return (
    rows.length > 0 &&
    table<SlowPhase>({
      id: "io-slow",
      rows,
      columns: [
        { label: "Slow phase", value: (phase) => phase.from_seconds, cell: zoom },
        { label: "Nodes", value: (phase) => phase.hosts.join(", ") },
        {
          label: "Meanwhile",
          optional: true,
          value: (phase) => (phase.competing_writer ? "something else was writing" : ""),
        },
        numberColumn(
          "Times slower",
          format.number,
          (phase) => phase.slowdown,
          "Against the same I/O in the rest of the run.",
        ),
        numberColumn("Lost", format.seconds, (phase) => phase.lost_seconds),
      ],
    })
  );
}

export default {
  keys: ["io"],
  title: "I/O over time",
  tab: IO_TAB,
  order: 400,
  followsRange: "always",
  howToMeasure:
    'File I/O is recorded for dynamically linked programs that read or write under "sonde run". "sonde import" reads other tools\' traces.',
  job: (report) => {
    const io = report.io as Io;
    const unseen = (io.unseen?.bytes_read ?? 0) + (io.unseen?.bytes_written ?? 0);
    return [
      totals(report, io),
      slowPhases(report, io),
      h("div", rateChart(report, io), rankMap(report, io), fileLanes(report, io)),
      unseen > 0 &&
        note(`The kernel counted ${format.bytes(unseen)} more than the recorded calls moved.`),
    ];
  },
  rank: (report, { rank }) => {
    const io = report.io as Io;
    return rankMap(
      report,
      io,
      io.timeline.ranks.filter((band) => band.first_rank <= rank && rank <= band.last_rank),
    );
  },
} satisfies Section;
