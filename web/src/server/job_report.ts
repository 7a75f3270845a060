// A job's full report, drawn by the same views as the page that `sonde report` writes.
import { button, choice } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card } from "../kit/layout";
import * as state from "../kit/state";
import type { Report, Step } from "../report/types";
import { reportView } from "../report/view";
import { address, route, type Query } from "./api";
import { peek, redraw, withData } from "./data";
import type { Job } from "./job_list";
import { empty } from "./page";
import { pastRange } from "./range";

const DOWNLOADS: [string, string][] = [
  ["html", "Page"],
  ["text", "Text"],
  ["json", "JSON"],
];

const WHOLE_RUN = { start: null, end: null, from: null, to: null };

/** The server analyses only `start` to `end`. Within that, `from` and `to` are the report's own. */
function analyseOnly({ from, to }: state.Range): state.Changes {
  return { start: from, end: to, from: null, to: null };
}

function rangeTools(report: Report | undefined): Child {
  const brushed = state.range();
  const [from, to] = [report?.run.from_seconds, report?.run.to_seconds].map(format.duration);
  return [
    state.get("start") != null &&
      h(
        "span.control",
        report && h("span", "Only ", h("b", `${from} to ${to}`), " of the run"),
        button("Analyse the whole run", () => state.go(WHOLE_RUN)),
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
    state.remember({ ...WHOLE_RUN, node: null, rank: null });
    redraw();
  };
  return (
    steps.length > 1 &&
    choice("step", "Step", [["", "The main one"], ...options], changed, 0).element
  );
}

function chosenPart(): Query {
  const past = pastRange();
  if (past) state.remember(analyseOnly(past));
  return { step: state.get("step"), from: state.get("start"), to: state.get("end") };
}

export function reportDownloads(job: Job): Child {
  const download = ([kind, label]: [string, string]): HTMLElement => {
    const href = address(route`jobs/${job.id}/report`, { ...chosenPart(), format: kind });
    return h("a", { href, download: true }, label);
  };
  const label = h("span.label", "Download as");
  return job.recorded && h("span.control.row-links.screen-only", label, DOWNLOADS.map(download));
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
  const path = route`jobs/${job.id}/report`;
  const query = { ...chosenPart(), format: "page" };
  const wanted = { live: job.state === "running", exact: true };
  const usual = peek<Report>(path, query, wanted);

  // A large run's report lists a sample of its ranks, so any other is asked for by name.
  const [rank, node] = [state.get("rank"), state.get("node")];
  const isSample = usual?.cut.some(({ what }) => what === "by_rank");
  const named = isSample && (rank == null ? { node } : { rank });
  return [
    h("div.toolbar.tab-tools.screen-only", usual && stepChoice(usual), rangeTools(usual)),
    withData<Report>(
      path,
      { ...query, ...named },
      (report) => h("div", reportView(report, printing)),
      wanted,
    ),
  ];
}
