// Why a job stopped making progress: who waits for whom.
import { h, joined } from "../kit/dom";
import * as format from "../kit/format";
import { facts } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import { named, rankLink } from "../report/parts";
import type { Section } from "../report/section";

interface Group {
  ranks: string;
  count: number;
  doing: string;
  site: string | null;
  waits_for: string | null;
  max_seconds: format.Value;
}

interface Stuck {
  text: string | null;
  seconds: format.Value;
  cycle: number[];
  culprits: number[];
  groups: Group[];
}

const MOST_LINKED = 32;

export default {
  keys: ["stuck"],
  title: "Why it is stuck",
  tab: "Overview",
  order: 110,
  job: (report) => {
    const { text, seconds, cycle, culprits, groups } = report.stuck as Stuck;
    const links = (ranks: number[], separator: string): ReturnType<typeof joined> =>
      joined(
        [
          ...ranks.slice(0, MOST_LINKED).map((rank) => rankLink(rank, `rank ${rank}`)),
          ranks.length > MOST_LINKED && "…",
        ],
        separator,
      );
    return (
      seconds != null && [
        h("p", text),
        facts([
          [
            "Waiting in a circle",
            cycle.length > 0 && links([...cycle, ...cycle.slice(0, 1)], " → "),
          ],
          ["Look first at", culprits.length > 0 && links(culprits, ", ")],
        ]),
        table<Group>({
          id: "stuck",
          rows: groups,
          columns: [
            { label: "Ranks", value: (group) => group.ranks },
            {
              label: "Doing",
              value: (group) => group.doing,
              cell: (group) => named(group.doing, group.site),
            },
            { label: "Waiting for", value: (group) => group.waits_for ?? "", optional: true },
            numberColumn("How many", format.exact, (group) => group.count),
            numberColumn("For up to", format.duration, (group) => group.max_seconds),
          ],
        }),
      ]
    );
  },
} satisfies Section;
