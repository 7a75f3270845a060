// Collective operations by communicator.
import * as format from "../kit/format";
import { numberColumn, table } from "../kit/table";
import { cutNote, rankLink } from "../report/parts";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";

interface Collective {
  call: string;
  communicator: string | null;
  ranks: number;
  root: number | null;
  instances: number;
  bytes_sent: number;
  rank_seconds: number;
}

export default {
  keys: ["collectives"],
  title: "Collectives",
  tab: "Communication",
  order: 350,
  job: (report) => {
    const rows = report.collectives as Collective[];
    return (
      rows.length > 0 && [
        table<Collective>({
          id: "collectives",
          rows,
          sort: "Mean",
          columns: [
            { label: "Call", value: (row) => row.call },
            { label: "Communicator", value: (row) => row.communicator },
            {
              label: "Root",
              value: (row) => row.root,
              cell: (row) => row.root != null && rankLink(row.root),
            },
            numberColumn("Ranks", format.exact, (row) => row.ranks),
            numberColumn(
              "Instances",
              format.count,
              (row) => row.instances,
              "How often the ranks called it together.",
            ),
            numberColumn("Sent", format.bytes, (row) => row.bytes_sent, TERMS.sent),
            numberColumn(
              "Mean",
              format.seconds,
              (row) => format.ratio(row.rank_seconds, row.ranks),
              "Seconds on the average rank that called it.",
            ),
          ],
        }),
        cutNote(report, "collectives"),
      ]
    );
  },
} satisfies Section;
