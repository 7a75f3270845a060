// Time in the regions that the program marked.
import { stackedBar } from "../kit/bars";
import * as format from "../kit/format";
import { numberColumn, table } from "../kit/table";
import { cutNote, rankColumn } from "../report/parts";
import type { Section } from "../report/section";
import { timeParts } from "../report/summary";
import { TERMS } from "../report/terms";
import type { Spread, Timed } from "../report/types";

interface Region extends Timed {
  path: string;
  visits: Spread;
  computation_seconds: Spread;
  mpi_seconds: Spread | null;
}

export default {
  keys: ["regions"],
  title: "Regions",
  tab: "Time",
  order: 240,
  howToMeasure: "Mark phases of the program with the calls in sonde.h.",
  job: (report) => {
    const rows = report.regions as Region[];
    return (
      rows.length > 0 && [
        table<Region>({
          id: "regions",
          rows,
          columns: [
            { label: "Region", value: (row) => row.path },
            {
              label: "Computation and MPI",
              cell: (row) =>
                stackedBar(
                  timeParts(row.computation_seconds.mean, row.mpi_seconds?.mean),
                  format.seconds,
                  report.time?.elapsed.mean,
                ),
            },
            numberColumn(
              "Mean",
              format.seconds,
              (row) => row.seconds.mean,
              "Seconds on the average rank, nested regions included.",
            ),
            numberColumn(
              "Computation",
              format.seconds,
              (row) => row.computation_seconds.mean,
              TERMS.computation,
            ),
            numberColumn("MPI", format.seconds, (row) => row.mpi_seconds?.mean, TERMS.mpi),
            numberColumn(
              "Imbalance",
              format.seconds,
              (row) => row.imbalance_seconds,
              TERMS.imbalance,
            ),
            rankColumn("Busiest rank", (row) => row.computation_seconds.max_rank),
            numberColumn("Visits", format.count, (row) => row.visits.mean, "By the average rank."),
          ],
        }),
        cutNote(report, "regions", "the first"),
      ]
    );
  },
} satisfies Section;
