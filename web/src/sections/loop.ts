// The program's main loop, as its collectives show it.
import * as format from "../kit/format";
import { figures } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import { named } from "../report/parts";
import type { Section } from "../report/section";

interface LoopSite {
  call: string;
  place: string;
  calls_per_iteration: number;
}

interface Loop {
  iterations: number;
  iteration_seconds: number;
  sites: LoopSite[];
}

export default {
  keys: ["loop"],
  title: "The main loop",
  tab: "Time",
  order: 250,
  job: (report) => {
    const loop = report.loop as Loop;
    return [
      figures([
        {
          label: "Iterations",
          value: format.exact(loop.iterations),
          definition: "Repeats found in one rank's sequence of blocking collectives.",
        },
        { label: "Each takes", value: format.seconds(loop.iteration_seconds) },
      ]),
      table<LoopSite>({
        id: "loop",
        rows: loop.sites,
        limit: 6,
        columns: [
          {
            label: "Call and place",
            value: (site) => `${site.call} ${site.place}`,
            cell: (site) => named(site.call, site.place),
          },
          numberColumn("Calls an iteration", format.number, (site) => site.calls_per_iteration),
        ],
      }),
    ];
  },
} satisfies Section;
