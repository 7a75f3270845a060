// A row for each node.
import { stackedBar } from "../kit/bars";
import * as format from "../kit/format";
import { numberColumn, optional, table } from "../kit/table";
import { cutNote, nodeColumn, RANKS_TAB } from "../report/parts";
import type { Section } from "../report/section";
import { timeParts } from "../report/summary";
import { TERMS } from "../report/terms";
import type { NodeRow } from "../report/types";

export default {
  keys: ["by_node"],
  title: "Nodes",
  tab: RANKS_TAB,
  order: 810,
  job: (report) => [
    table<NodeRow>({
      id: "nodes",
      rows: report.by_node ?? [],
      sort: "Computation",
      columns: [
        nodeColumn((row) => row.host),
        { label: "Ranks", value: (row) => row.ranks },
        {
          label: "Average rank",
          cell: (row) =>
            stackedBar(
              timeParts(row.computation_seconds?.mean, row.mpi_seconds?.mean),
              format.seconds,
              report.time?.elapsed.max,
            ),
        },
        numberColumn(
          "Computation",
          format.seconds,
          (row) => row.computation_seconds?.mean,
          TERMS.computation,
        ),
        optional(numberColumn("MPI", format.seconds, (row) => row.mpi_seconds?.mean, TERMS.mpi)),
        optional(
          numberColumn("Sent on node", format.bytes, (row) => row.on_node_bytes, TERMS.onNode),
        ),
        optional(
          numberColumn("Sent off node", format.bytes, (row) => row.off_node_bytes, TERMS.offNode),
        ),
        numberColumn(
          "Peak memory",
          format.binaryBytes,
          (row) => row.peak_resident_bytes?.max,
          TERMS.memory,
        ),
      ],
    }),
    cutNote(report, "by_node", "the busiest, the idlest and an even sample"),
  ],
} satisfies Section;
