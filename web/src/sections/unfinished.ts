// Where the ranks that did not finish were last seen.
import * as format from "../kit/format";
import { numberColumn, table } from "../kit/table";
import { cutNote, named, nodeColumn, rankColumn } from "../report/parts";
import type { Section } from "../report/section";

interface Unfinished {
  rank: number;
  host: string;
  call: string | null;
  last_call: string | null;
  place: string | null;
  peer: number | null;
  seconds: format.Value;
}

function whereabouts({ call, last_call: last }: Unfinished): string {
  return call ? `in ${call}` : last ? `computing, after ${last}` : "outside MPI";
}

export default {
  keys: ["unfinished"],
  title: "Ranks that did not finish",
  tab: "Overview",
  order: 120,
  job: (report) => {
    const all = report.unfinished as Unfinished[];
    const keyOf = (row: Unfinished): string => `${whereabouts(row)} ${row.place ?? ""}`;
    const crowds = new Map<string, number>();
    for (const row of all) crowds.set(keyOf(row), (crowds.get(keyOf(row)) ?? 0) + 1);
    const crowd = (row: Unfinished): number => crowds.get(keyOf(row)) ?? 0;
    return (
      all.length > 0 && [
        table<Unfinished>({
          id: "unfinished",
          rows: [...all].sort((a, b) => crowd(a) - crowd(b)),
          limit: 8,
          columns: [
            rankColumn("Rank", (row) => row.rank),
            nodeColumn((row) => row.host),
            { label: "Last seen", value: keyOf, cell: (row) => named(whereabouts(row), row.place) },
            all.some((row) => row.peer != null) &&
              rankColumn("Waiting for rank", (row) => row.peer),
            numberColumn(
              "For",
              format.duration,
              (row) => row.seconds,
              "How long it had been in that call.",
            ),
            numberColumn(
              "Ranks there",
              format.exact,
              crowd,
              "The rarest place comes first: it is the likeliest cause.",
            ),
          ],
        }),
        cutNote(report, "unfinished", "those at the rarest places"),
      ]
    );
  },
} satisfies Section;
