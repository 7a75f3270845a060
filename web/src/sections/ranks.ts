// A row for each rank, and their computation side by side.
import { max } from "d3-array";

import { stackedBar } from "../kit/bars";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { legend, toolbar } from "../kit/layout";
import { numberColumn, optional, table } from "../kit/table";
import { goToField } from "../report/drill_down";
import {
  cutNote,
  nodeColumn,
  rankColumn,
  ranksOn,
  RANKS_TAB,
  spreadText,
  stripChart,
} from "../report/parts";
import type { Section } from "../report/section";
import { meanParts, timeParts } from "../report/summary";
import { TERMS } from "../report/terms";
import type { RankRow, Report } from "../report/types";

const LEAST_RANKS_FOR_CHART = 9;

function rankTable(report: Report, rows: RankRow[]): Child {
  const longest = report.time?.elapsed.max;
  return [
    table<RankRow>({
      id: "ranks",
      rows,
      sort: "Computation",
      limit: 16,
      columns: [
        rankColumn("Rank", (row) => row.rank),
        nodeColumn((row) => row.host),
        {
          label: "Time",
          cell: (row) =>
            stackedBar(
              timeParts(row.computation_seconds, row.mpi_seconds, row.sync_seconds),
              format.seconds,
              longest,
            ),
        },
        numberColumn(
          "Computation",
          format.seconds,
          (row) => row.computation_seconds,
          TERMS.computation,
        ),
        optional(numberColumn("MPI", format.seconds, (row) => row.mpi_seconds, TERMS.mpi)),
        optional(numberColumn("Sync", format.seconds, (row) => row.sync_seconds, TERMS.sync)),
        optional(numberColumn("Sent", format.bytes, (row) => row.bytes_sent, TERMS.sent)),
        numberColumn(
          "Peak memory",
          format.binaryBytes,
          (row) => row.peak_resident_bytes,
          TERMS.memory,
        ),
        { label: "Bound to CPUs", value: (row) => row.cpus, optional: true },
        !report.complete && { label: "State", value: (row) => row.state },
      ],
    }),
    report.time && legend(meanParts(report.time)),
    cutNote(report, "by_rank", "the busiest, the idlest and an even sample"),
  ];
}

function computationChart(report: Report): Child {
  const strip = report.page?.spreads?.time[0];
  if (!strip || report.ranks < LEAST_RANKS_FOR_CHART) return null;
  const tallest = format.seconds(max(strip.max ?? strip.mean, (value) => value));
  return h(
    "figure.wide-strip",
    h("small", tallest),
    stripChart(report, strip, "blue"),
    h("small", "0 s"),
    h(
      "figcaption",
      h("span", 0),
      `Computation by rank${strip.max ? ": each band's mean and, pale, its maximum" : ""}`,
      h("span", format.exact(report.ranks - 1)),
    ),
  );
}

export default {
  keys: ["by_rank", "usage"],
  title: "Ranks",
  tab: RANKS_TAB,
  order: 800,
  job: (report) => [
    toolbar(
      h(
        "p",
        "The average rank computes for ",
        spreadText(report.time?.computation, format.seconds),
        ".",
      ),
      goToField(),
    ),
    computationChart(report),
    rankTable(report, report.by_rank ?? []),
  ],
  node: (report, node) => rankTable(report, ranksOn(report, node)),
} satisfies Section;
