// How evenly each rank's threads worked, and how they sat on the cores.
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { numberColumn, optional, table } from "../kit/table";
import { cutNote, nodeColumn, rankColumn, RANKS_TAB } from "../report/parts";
import type { Section } from "../report/section";
import type { Report } from "../report/types";

interface Team {
  rank: number;
  threads: number;
  min_seconds: number;
  mean_seconds: number;
  max_seconds: number;
  imbalance_seconds: number;
  spin_seconds: number;
  function: string | null;
}

interface Cores {
  host: string;
  cores: format.Value;
  busy_threads: number;
  idle_cores: format.Value;
  sharing: { cpus: string; threads: number } | null;
}

function threadsOf(report: Report): { ranks: Team[]; nodes: Cores[] } {
  return report.threads as { ranks: Team[]; nodes: Cores[] };
}

function teamTable(rows: Team[]): Child {
  return (
    rows.length > 0 && [
      h("h3", "Work of each rank's threads"),
      table<Team>({
        id: "teams",
        rows,
        sort: "Imbalance",
        columns: [
          rankColumn("Rank", (row) => row.rank),
          numberColumn("Threads", format.exact, (row) => row.threads),
          numberColumn("Min", format.seconds, (row) => row.min_seconds),
          numberColumn("Mean", format.seconds, (row) => row.mean_seconds),
          numberColumn("Max", format.seconds, (row) => row.max_seconds),
          numberColumn(
            "Imbalance",
            format.seconds,
            (row) => row.imbalance_seconds,
            "The busiest thread's work minus the mean.",
          ),
          optional(
            numberColumn(
              "Spinning",
              format.seconds,
              (row) => row.spin_seconds,
              "CPU time spent waiting in the OpenMP runtime.",
            ),
          ),
          { label: "Most uneven in", value: (row) => row.function, optional: true },
        ],
      }),
    ]
  );
}

function coreTable(rows: Cores[]): Child {
  return (
    rows.length > 0 &&
    table<Cores>({
      id: "cores",
      rows,
      columns: [
        nodeColumn((row) => row.host),
        numberColumn("Cores", format.exact, (row) => row.cores),
        numberColumn("Busy threads", format.exact, (row) => row.busy_threads),
        numberColumn("Idle cores", format.exact, (row) => row.idle_cores),
        {
          label: "Crowded",
          optional: true,
          value: ({ sharing }) =>
            sharing ? `${sharing.threads} threads on CPUs ${sharing.cpus}` : "",
        },
      ],
    })
  );
}

export default {
  keys: ["threads"],
  title: "Threads and cores",
  tab: RANKS_TAB,
  order: 820,
  job: (report) => [
    coreTable(threadsOf(report).nodes),
    cutNote(report, "threads.nodes", "crowded nodes first"),
    teamTable(threadsOf(report).ranks),
    cutNote(report, "threads.ranks", "the most uneven"),
  ],
  node: (report, node) =>
    coreTable(threadsOf(report).nodes.filter((row) => row.host === node.host)),
  rank: (report, rank) =>
    teamTable(threadsOf(report).ranks.filter((row) => row.rank === rank.rank)),
} satisfies Section;
