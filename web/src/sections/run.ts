// What was run and where, the run's other launches, and what of its files was damaged.
import { h } from "../kit/dom";
import * as format from "../kit/format";
import { facts, note } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import type { Section } from "../report/section";
import type { Step } from "../report/types";

/** Facts that hold nanoseconds since the epoch. */
const MOMENTS = ["launch_started", "launch_ended"];

export default {
  keys: ["run", "steps", "damage"],
  title: "The run",
  tab: "Run",
  order: 900,
  job: (report) => {
    const { run } = report;
    const steps = (report.steps ?? []) as Step[];
    const damage = (report.damage ?? []) as string[];
    const others = Object.entries(run.facts ?? {});
    return [
      facts([
        ["Command", run.command && h("code", run.command)],
        ["Executable", run.executable && h("code", run.executable)],
        ["Recording", h("code", run.name)],
        ["State", run.state],
        ["Ranks not recorded", run.missing_ranks],
        ["Started", run.started != null && format.date(run.started)],
        ["Wall time", run.seconds != null && format.duration(run.seconds)],
        ["Recorded every", run.interval_seconds != null && format.duration(run.interval_seconds)],
        ["MPI library", run.library],
        ["Scheduler", run.scheduler],
        ["Job", run.job_id],
      ]),
      others.length > 0 &&
        h(
          "details",
          h("summary", "Launch and environment"),
          facts(
            others.map(([key, value]) => [
              key,
              MOMENTS.includes(key) ? format.date(Number(value) / 1e9) : h("code", value),
            ]),
          ),
        ),
      steps.length > 1 && [
        h("h3", "Launches"),
        table<Step>({
          id: "steps",
          rows: steps,
          columns: [
            {
              label: "Step",
              value: (step) => step.step,
              cell: (step) => `${step.step}${step.selected ? " (this page)" : ""}`,
            },
            { label: "Command", value: (step) => step.command },
            numberColumn("Ranks", format.exact, (step) => step.ranks),
            numberColumn("Wall time", format.duration, (step) => step.seconds),
          ],
        }),
        note("For another: ", h("code", "sonde report RUN --step N --format html")),
      ],
      damage.length > 0 && [
        h("h3", "Damage"),
        h(
          "ul",
          damage.map((text) => h("li", text)),
        ),
      ],
    ];
  },
} satisfies Section;
