// The first screen: the verdict, the split of time, the efficiencies and the findings.
import { sum } from "d3-array";

import { h, joined, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, columns, figures, note } from "../kit/layout";
import { term } from "../kit/tooltip";
import { ioShare, type Io } from "../report/io";
import { rankLink, sectionLink, timeAxis, wholeRun } from "../report/parts";
import type { Section } from "../report/section";
import {
  ACCEPTABLE_EFFICIENCY,
  activityChart,
  efficiencyMeters,
  meanParts,
  timeSplit,
} from "../report/summary";
import { TERMS } from "../report/terms";
import type { Finding, Report } from "../report/types";

const FINDINGS_OPEN = 3;
const LEAST_IO_SHARE = 0.01;

function verdictCard(report: Report): Child {
  const { verdict, time } = report;
  const memory = report.usage?.peak_resident_bytes;
  const sent =
    report.mpi && sum(report.mpi.calls, (call) => (call.family === "io" ? 0 : call.bytes_sent));
  return (
    verdict &&
    h(
      "section.card.verdict",
      { class: verdict.code === "compute-bound" && report.complete && "good" },
      h("div", h("h2", verdict.headline), h("p", verdict.text)),
      time &&
        figures([
          { label: "Elapsed", value: format.duration(time.elapsed.max), definition: TERMS.elapsed },
          time.startup && {
            label: "Start-up",
            value: format.duration(time.startup.mean),
            definition: TERMS.startup,
          },
          sent != null && { label: "Sent", value: format.bytes(sent), definition: TERMS.sent },
          memory && {
            label: "Peak memory",
            value: format.binaryBytes(memory.max),
            definition: TERMS.memory,
          },
        ]),
    )
  );
}

/** I/O lies inside the parts of the split, so its time stands beside its link. */
function splitLinks(report: Report): Child {
  const seconds = (report.io as Io | null)?.seconds?.mean;
  const share = ioShare(report) ?? 0;
  const links = [
    report.mpi && sectionLink("mpi", "MPI calls"),
    report.functions && sectionLink("functions", "Functions"),
    share >= LEAST_IO_SHARE && [
      sectionLink("io", "File I/O"),
      ` takes ${format.seconds(seconds)} of this time and start-up (${format.percent(share)})`,
    ],
  ];
  return note(joined(links, " · "));
}

function efficiencyCard(report: Report): Child {
  const { efficiency, time } = report;
  if (!efficiency || !time) return null;
  const busiest = time.computation.max_rank;
  return card(
    wholeRun(report, "Efficiency"),
    efficiencyMeters(efficiency),
    note(
      `Above the mark at ${format.trimmed(format.percent)(ACCEPTABLE_EFFICIENCY)} is acceptable. `,
      report.ranks > 1 && [
        "The busiest is ",
        rankLink(busiest, `rank ${busiest}`),
        "; ",
        sectionLink("by_rank", "compare the ranks"),
        ".",
      ],
    ),
  );
}

/** The evidence for uneven time is each rank's share of it. */
function evidenceKey({ section }: Finding): string | null {
  return section === "time" || section === "efficiency" ? "by_rank" : section;
}

function findingItem(report: Report, finding: Finding): Child {
  const key = evidenceKey(finding);
  const share = format.ratio(finding.seconds, report.time?.elapsed.max);
  const saving =
    finding.seconds && !finding.urgent
      ? [
          h("small", term("Could save", TERMS.saving)),
          h("b", format.duration(finding.seconds)),
          share != null && h("small", `${format.percent(share)} of the run`),
        ]
      : h("b", finding.urgent ? "Urgent" : "Note");
  return h(
    "li",
    { "data-code": finding.code },
    h("div.saving", saving),
    h(
      "div",
      h("h3", finding.text),
      h(
        "p.evidence",
        finding.evidence,
        " ",
        finding.follows_from &&
          `It follows from ${finding.follows_from}: the seconds are the same. `,
        key && key in report && sectionLink(key, "See the evidence"),
      ),
      finding.next_step && h("p", h("b", "Next: "), finding.next_step),
    ),
  );
}

function findingsCard(report: Report): Child {
  const { findings } = report;
  if (!findings || !report.time) return null;
  if (!findings.length)
    return card("Findings", h("p", "Nothing was found that could save 1% of the run."));
  const list = (some: Finding[]): Child =>
    h(
      "ol.findings",
      some.map((finding) => findingItem(report, finding)),
    );
  const rest = findings.slice(FINDINGS_OPEN);
  return card(
    wholeRun(report, "Findings"),
    list(findings.slice(0, FINDINGS_OPEN)),
    rest.length > 0 &&
      h("details", h("summary", format.counted(rest.length, "more finding")), list(rest)),
  );
}

export default {
  keys: ["verdict", "findings", "time", "efficiency"],
  title: "Overview",
  tab: "Overview",
  order: 100,
  ownCards: true,
  job: (report) => [
    report.verdict?.caution && h("p.banner.warning", h("b", "Caution. "), report.verdict.caution),
    verdictCard(report),
    report.run.measured_ranks === 0 &&
      card(
        "What to try",
        h(
          "p",
          "Sonde sees dynamically linked programs that inherit its environment. ",
          h("code", "sonde doctor"),
          " checks this machine and its MPI library.",
        ),
      ),
    report.time &&
      columns(
        card(
          wholeRun(report, "Where the average rank's time went"),
          timeSplit(meanParts(report.time)),
          splitLinks(report),
        ),
        efficiencyCard(report),
      ),
    findingsCard(report),
    report.series &&
      report.series.bins.length > 1 &&
      card(
        "The run over time",
        activityChart(report.series, timeAxis(report)),
        note(
          "What is left blank is start-up and end. Drag across the chart to choose a range for ",
          sectionLink("series", "the other views"),
          ".",
        ),
      ),
    report.not_measured.length > 0 &&
      note(
        "Some things were not measured: ",
        sectionLink("not_measured", "see which, and why"),
        ".",
      ),
  ],
} satisfies Section;
