// The alerts that are firing, and those that ended in the range.
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, toolbar } from "../../kit/layout";
import * as state from "../../kit/state";
import type { Paged } from "../api";
import { withData } from "../data";
import { filter, list, listQuery } from "../list";
import { empty, pageHead, pageLink, type Page } from "../page";
import { clockTime, NO_RANGE, now, rangeBar, rangeQuery } from "../range";
import { badge } from "../widgets";

interface Alert {
  rule: string;
  subject: string;
  state: "firing" | "resolved";
  text: string;
  job: string | null;
  user: string | null;
  since: number;
  until: number | null;
}

const DAY = 86400;

/** Such a rule is named as it was written, as in "gpu<0.1:10m". Without a job it is a node's. */
function isThreshold(rule: string): boolean {
  return /[<>]/.test(rule);
}

/** The subject of a fabric's alert is the fabric's name, a blank and the link. */
function about({ job, rule, subject }: Alert): Child {
  const [, fabric, link] = (rule.startsWith("fabric_") && /^(.*) (\S+)$/.exec(subject)) || [];
  return h(
    "span.control.row-links",
    link && pageLink("fabric-link", { fabric, link }, "The link"),
    job && pageLink("job", { job, ...NO_RANGE }, "The job"),
    !link && !job && (isThreshold(rule) ? pageLink("node", { host: subject }, subject) : subject),
  );
}

function alertList(answer: Paged & { alerts: Alert[] }): Child {
  return list<Alert>({
    id: "alerts",
    rows: answer.alerts,
    paging: answer,
    columns: [
      {
        label: "State",
        cell: (row) =>
          row.state === "firing" ? badge("Firing", "red") : badge("Resolved", "grey"),
      },
      {
        label: "Alert",
        cell: (row) => [
          h("b", isThreshold(row.rule) ? h("code", row.rule) : format.heading(row.rule)),
          h("div", row.text),
        ],
      },
      { label: "About", cell: about },
      { label: "User", cell: (row) => row.user },
      { label: "Since (UTC)", number: true, cell: (row) => clockTime(row.since) },
      {
        label: "Lasted",
        number: true,
        cell: (row) => format.duration(Math.max(0, Math.round((row.until ?? now()) - row.since))),
      },
    ],
    none: empty(
      "No alerts.",
      "One fires when, for example, a job is stuck or leaves its GPUs idle.",
    ),
  });
}

export default {
  id: "alerts",
  title: "Alerts",
  order: 800,
  view: () => [
    pageHead("Alerts", "Newest first", rangeBar("Last day", { from: now() - DAY, to: now() })),
    card(
      null,
      toolbar(
        filter("state", "State", [
          ["", "All"],
          ["firing", "Firing"],
          ["resolved", "Resolved"],
        ]),
      ),
      withData("alerts", { state: state.get("state"), ...rangeQuery(), ...listQuery() }, alertList),
    ),
  ],
} satisfies Page;
