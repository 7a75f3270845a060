// The page that `sonde report`, `diff` and `predict` write, with its data in the same file.
import { startApp } from "../kit/app";
import { h } from "../kit/dom";
import * as state from "../kit/state";
import { diffView, type Comparison } from "../report/diff_view";
import { masthead, runSubtitle, runTitle } from "../report/masthead";
import { nodeState, rankState } from "../report/parts";
import { predictionView, type Prediction } from "../report/prediction_view";
import type { Report } from "../report/types";
import { reportView } from "../report/view";

function showReport(report: Report): void {
  const { node, rank, version } = report.page ?? {};
  if (!location.hash && rank != null) state.remember(rankState(rank));
  if (!location.hash && node != null) state.remember(nodeState(node));
  document.title = `${runTitle(report)} · Sonde`;
  startApp((printing) => [
    masthead(runTitle(report), runSubtitle(report)),
    reportView(report, printing),
    h(
      "footer.note.colophon",
      `Sonde ${version}. Dotted words have a definition, and a dash means "not measured".`,
    ),
  ]);
}

function showComparison(comparison: Comparison): void {
  document.title = "Two runs compared · Sonde";
  startApp(() => diffView(comparison));
}

function showPrediction(prediction: Prediction): void {
  document.title = "Predicted scaling · Sonde";
  startApp(() => predictionView(prediction));
}

const data = JSON.parse(document.getElementById("sonde-data")?.textContent ?? "") as object;
if ("reports" in data) showComparison(data as Comparison);
else if ("predictions" in data) showPrediction(data as Prediction);
else showReport(data as Report);
