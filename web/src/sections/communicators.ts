// The communicators that the program made.
import * as format from "../kit/format";
import { numberColumn, table } from "../kit/table";
import { cutNote } from "../report/parts";
import type { Section } from "../report/section";

interface Communicator {
  name: string | null;
  made_by: string | null;
  size: number;
  members: string;
  dims: number[] | null;
}

export default {
  keys: ["communicators"],
  title: "Communicators",
  tab: "Communication",
  order: 360,
  job: (report) => [
    table<Communicator>({
      id: "communicators",
      rows: (report.communicators as Communicator[]).filter(({ name }) => name !== "MPI_COMM_SELF"),
      sort: "Size",
      limit: 6,
      columns: [
        { label: "Name", value: (row) => row.name },
        { label: "Made by", value: (row) => row.made_by ?? "" },
        { label: "World ranks", value: (row) => row.members },
        { label: "Grid", value: (row) => row.dims?.join(" × ") ?? "", optional: true },
        numberColumn("Size", format.exact, (row) => row.size),
      ],
    }),
    cutNote(report, "communicators", "the first"),
  ],
} satisfies Section;
