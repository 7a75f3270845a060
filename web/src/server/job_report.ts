// A job's full report, drawn by the same views as the page that `sonde report` writes.
import { button, choice } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, toolbar } from "../kit/layout";
import * as state from "../kit/state";
import type { Report, Step } from "../report/types";
import { reportView } from "../report/view";
import { address, route, type Query } from "./api";
import { redraw, withData } from "./data";
import type { Job } from "./job_list";
import { empty } from "./page";
import { pastRange } from "./range";

const DOWNLOADS: [string, string][] = [
  ["html", "Page"],
  ["text", "Text"],
  ["json", "JSON"],
];

/** The server analyses only `start` to `end`. Within that, `from` and `to` are the report's own. */
function analyseOnly({ from, to }: state.Range): state.Changes {
  return { start: from, end: to, from: null, to: null };
}

function rangeTools(report: Report): Child {
  const brushed = state.range();
  const [from, to] = [report.run.from_seconds, report.run.to_seconds].map(format.duration);
  return [
    state.get("start") != null &&
      h(
        "span.control",
        h("span", "Only ", h("b", `${from} to ${to}`), " of the run"),
        button("Analyse the whole run", () =>
          state.go({ start: null, end: null, from: null, to: null }),
        ),
      ),
    brushed && button("Analyse only the chosen range", () => state.go(analyseOnly(brushed))),
  ];
}

function stepChoice(report: Report): Child {
  const steps = (report.steps ?? []) as Step[];
  const options = steps.map(({ step, command }): [string, string] => [
    String(step),
    command ? `${step}: ${command.slice(0, 60)}` : String(step),
  ]);
  const changed = (): void => {
    state.remember({ start: null, end: null, from: null, to: null, node: null, rank: null });
    redraw();
  };
  return (
    steps.length > 1 &&
    choice("step", "Step", [["", "The main one"], ...options], changed, 0).element
  );
}

export function jobReport(job: Job, printing: boolean): Child {
  if (!job.recorded)
    return card(
      null,
      empty(
        "This job has no report.",
        "Its MPI calls and I/O were not measured. For those, start it with ",
        h("code", "sonde run --server URL -- COMMAND"),
        ".",
      ),
    );
  const past = pastRange();
  if (past) state.remember(analyseOnly(past));
  const path = route`jobs/${job.id}/report`;
  const query = { step: state.get("step"), from: state.get("start"), to: state.get("end") };
  const wanted = { live: job.state === "running", exact: true };
  const downloads = DOWNLOADS.map(([kind, label]) =>
    h("a", { href: address(path, { ...query, format: kind }), download: true }, label),
  );
  const view = (report: Report): Child => [
    h(
      "div.screen-only",
      toolbar(
        stepChoice(report),
        rangeTools(report),
        h("span.control.end", h("span.label", "Download"), downloads),
      ),
    ),
    h("div", reportView(report, printing)),
  ];
  const fetched = (more: Query, show: (report: Report) => Child): Child =>
    withData(path, { ...query, format: "page", ...more }, show, wanted);

  // A large run's report lists a sample of its ranks, so any other is asked for by name.
  return fetched({}, (report) => {
    const [rank, node] = [state.get("rank"), state.get("node")];
    const isSample = report.cut.some(({ what }) => what === "by_rank");
    return isSample && (rank ?? node) != null ? fetched({ rank, node }, view) : view(report);
  });
}
