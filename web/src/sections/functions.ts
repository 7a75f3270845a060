// Self time in the program's own functions.
import type { Child } from "../kit/dom";
import * as format from "../kit/format";
import { note } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import { cutNote, named, stripChart, timeColumns } from "../report/parts";
import { listNote, rankDetail } from "../report/rank_detail";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";
import type { FunctionRow } from "../report/types";

function nameCell({ name, file, line, module }: FunctionRow): Child {
  return named(
    name,
    file ? `${format.baseName(file)}${line ? `:${line}` : ""}` : module && format.baseName(module),
  );
}

export default {
  keys: ["functions", "sampling"],
  title: "Functions",
  tab: "Time",
  order: 210,
  howToMeasure:
    'Functions are sampled while "sonde run" records. Build with -g for file names and lines.',
  job: (report) => {
    const rows = report.functions ?? [];
    const strip = (row: FunctionRow): Child =>
      stripChart(report, report.page?.spreads?.functions[rows.indexOf(row)], "blue");
    return [
      table({
        id: "functions",
        rows,
        sort: "Mean",
        limit: 8,
        columns: [
          { label: "Function", value: (row) => row.name, cell: nameCell },
          ...timeColumns(report, strip),
        ],
      }),
      note("Sampled CPU time in each function itself, outside MPI, summed over a rank's threads."),
      cutNote(report, "functions"),
    ];
  },
  rank: (report, rank) => {
    const list = rankDetail(report, rank)?.functions;
    if (!list?.rows.length) return null;
    const rows = list.rows.flatMap(([position, own]) => {
      const row = report.functions?.[position];
      return row ? [{ ...row, own }] : [];
    });
    return [
      table<(typeof rows)[number]>({
        id: "rank-functions",
        rows,
        sort: "This rank",
        limit: 8,
        columns: [
          { label: "Function", value: (row) => row.name, cell: nameCell },
          numberColumn("This rank", format.seconds, (row) => row.own),
          numberColumn("Mean", format.seconds, (row) => row.seconds.mean, TERMS.mean),
          numberColumn(
            "Over the mean",
            format.signed(format.seconds),
            (row) => row.own - row.seconds.mean,
          ),
        ],
      }),
      listNote(list),
    ];
  },
} satisfies Section;
