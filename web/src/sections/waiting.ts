// Which ranks arrive last at collectives, and what that costs the others.
import { bar } from "../kit/bars";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { numberColumn, table } from "../kit/table";
import { named, nodeColumn, rankColumn } from "../report/parts";
import type { Section } from "../report/section";
import type { Report } from "../report/types";

interface Latecomer {
  rank: number;
  host: string;
  share_of_instances: number;
  rank_seconds: number;
}

interface Waits {
  rank_seconds: number;
  ranks: Latecomer[];
}

interface Waiting extends Waits {
  text: string | null;
  sites: (Waits & { call: string; place: string })[];
}

type Row = Latecomer & { call: string; place: string };

function latecomers(report: Report, waiting: Waiting, wanted: (row: Row) => boolean): Child {
  const rows = waiting.sites
    .flatMap(({ call, place, ranks }) => ranks.map((late) => ({ ...late, call, place })))
    .filter(wanted);
  return (
    rows.length > 0 &&
    table<Row>({
      id: "waiting",
      rows,
      sort: "Wait caused",
      limit: 6,
      columns: [
        rankColumn("Late rank", (row) => row.rank),
        nodeColumn((row) => row.host),
        {
          label: "At",
          value: (row) => `${row.call} ${row.place}`,
          cell: (row) => named(row.call, row.place),
        },
        numberColumn(
          "Arrived last",
          format.percent,
          (row) => row.share_of_instances,
          "In this share of the calls at that place.",
        ),
        numberColumn(
          "Wait caused",
          format.seconds,
          (row) => row.rank_seconds / report.run.measured_ranks,
          "Seconds that the average rank waited for it.",
        ),
        {
          label: "Of all such waiting",
          cell: (row) => bar(format.ratio(row.rank_seconds, waiting.rank_seconds), "red"),
        },
      ],
    })
  );
}

export default {
  keys: ["waiting"],
  title: "Who keeps the others waiting",
  tab: "Time",
  order: 235,
  job: (report) => {
    const waiting = report.waiting as Waiting;
    return [waiting.text && h("p", waiting.text), latecomers(report, waiting, () => true)];
  },
  node: (report, node) =>
    latecomers(report, report.waiting as Waiting, (row) => row.host === node.host),
  rank: (report, rank) =>
    latecomers(report, report.waiting as Waiting, (row) => row.rank === rank.rank),
} satisfies Section;
