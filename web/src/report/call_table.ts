// The table of MPI calls or of call sites.
import { max } from "d3-array";

import { stackedBar } from "../kit/bars";
import { h, joined, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { columns, facts, legend, note } from "../kit/layout";
import * as state from "../kit/state";
import { numberColumn, optional, table, type Column } from "../kit/table";
import { term } from "../kit/tooltip";
import {
  rangeWeights,
  rankLink,
  sizeHistogram,
  spreadText,
  stripChart,
  timeColumns,
  weightedSum,
} from "./parts";
import { TERMS } from "./terms";
import type { Call, Report, Site } from "./types";

const KINDS = {
  sync: { label: "Sync", colour: "red", definition: TERMS.sync },
  transfer: { label: "Transfer", colour: "orange", definition: TERMS.transfer },
  unsplit: {
    label: "Not split",
    colour: "grey",
    definition: "Sync time is measured in blocking collectives only.",
  },
} as const;

function splitBar(call: Call, longest: number | undefined): Child {
  const parts = call.sync_seconds
    ? [
        { ...KINDS.sync, value: call.sync_seconds.mean },
        { ...KINDS.transfer, value: call.transfer_seconds?.mean },
      ]
    : [{ ...KINDS.unsplit, value: call.seconds.mean }];
  return stackedBar(parts, format.seconds, longest);
}

function detail(call: Call & Partial<Site>): Child {
  const late = call.late_ranks?.map(({ rank, share_of_instances: share }) => [
    rankLink(rank, `rank ${rank}`),
    ` (${format.percent(share)})`,
  ]);
  return columns(
    facts([
      ["Time", spreadText(call.seconds, format.seconds)],
      [
        term(call.sync_estimated ? "Sync (estimated)" : "Sync", TERMS.sync),
        spreadText(call.sync_seconds, format.seconds) ??
          (call.sync_not_measured && `not measured: ${call.sync_not_measured}`),
      ],
      [term("Transfer", TERMS.transfer), spreadText(call.transfer_seconds, format.seconds)],
      [
        term(
          "Last to arrive",
          "The ranks that the others waited for, and in what share of the calls.",
        ),
        !!late?.length && joined(late, ", "),
      ],
      ["Called by", format.counted(call.callers, "rank")],
      ["Received", format.bytes(call.bytes_received)],
    ]),
    sizeHistogram(call.sizes, "call", "orange"),
  );
}

type Timelines = { from_seconds: number; bin_seconds: number } & Record<
  "calls" | "sites",
  number[][]
>;

/** The column of seconds in the brushed range, if there is one. */
function rangeColumn<Row>(report: Report, id: "calls" | "sites", all: Row[]): Column<Row> | null {
  const lines = report.page?.calls as Timelines | null | undefined;
  if (!lines || !state.range()) return null;
  const weights = rangeWeights(
    report,
    lines.from_seconds,
    lines.bin_seconds,
    lines[id][0]?.length ?? 0,
  );
  const seconds = new Map(lines[id].map((line, i) => [all[i], weightedSum(line, weights)]));
  return numberColumn(
    "In range",
    format.seconds,
    (row) => seconds.get(row),
    "Seconds on the average rank in the chosen range. A call counts in the recording interval that it ended in.",
  );
}

/** `all` is the report's list, whose order the strips follow. Start-up is left out. */
export function callTable<Row extends Call>(
  report: Report,
  id: "calls" | "sites",
  all: Row[],
  name: Column<Row>,
): Child {
  const rows = all.filter((row) => row.family !== "startup");
  const longest = max(rows, (row) => row.seconds.mean);
  const strip = (row: Row): Child =>
    stripChart(report, report.page?.spreads?.[id][all.indexOf(row)], "orange");
  const inRange = rangeColumn(report, id, all);
  const error = report.mpi?.sync?.error_seconds;
  return [
    table<Row>({
      id,
      rows,
      sort: inRange?.label ?? "Mean",
      limit: 10,
      detail,
      columns: [
        name,
        inRange,
        { label: "Sync and transfer", cell: (row) => splitBar(row, longest) },
        ...timeColumns(report, strip),
        optional(numberColumn("Sync", format.seconds, (row) => row.sync_seconds?.mean, TERMS.sync)),
        numberColumn("Calls", format.count, (row) => row.count, "Summed over all ranks."),
        numberColumn("Sent", format.bytes, (row) => row.bytes_sent, TERMS.sent),
      ],
    }),
    h(
      "div.toolbar",
      legend(Object.values(KINDS)),
      inRange && note("The other columns cover the whole run."),
      rows.some((row) => row.sync_estimated) &&
        note("Sync time is estimated from a sample of the calls."),
      !!error && note(`The nodes' clocks leave sync time uncertain by ${format.seconds(error)}.`),
    ),
  ];
}
