// The lists that the fabric's pages share.
import { bar } from "../../kit/bars";
import { h, joined, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, note } from "../../kit/layout";
import { numberColumn, table, type Column } from "../../kit/table";
import type { Paged, Query } from "../api";
import { withData } from "../data";
import { clockTime } from "../range";
import { badge } from "../widgets";
import { endText, fabricLink, jobAnchor, linkAnchor } from "./names";
import { endsOf, loadOf, rateOf, type Cable, type Network } from "./network";
import type { Caveat, Change, Finding, JobFabric, JobLink, Route } from "./types";

const MOST_CHANGES = 200;

export function loadColumns<Row>(load: (row: Row) => format.Value): Column<Row>[] {
  const definition = "The measured traffic as a share of what the link can carry.";
  return [
    numberColumn("Load", format.percent, load, definition),
    { label: "", cell: (row) => bar(load(row), "red") },
  ];
}

/** Says that the join is an estimate, and what weakens this one. */
export function estimateNote(caveats: Caveat[]): Child {
  return [
    note(
      h("b", "An estimate: "),
      "each pair of ranks is put on the links that the forwarding tables give for its hosts.",
    ),
    caveats.map((caveat) => h("p.banner", format.sentence(caveat.text))),
  ];
}

export function findingsCard(findings: Finding[]): Child {
  if (!findings.length) return null;
  const columns: Column<Finding>[] = [
    {
      label: "Finding",
      value: (row) => row.code,
      cell: (row) => badge(format.heading(row.code.replace("link-", "")), "purple"),
    },
    {
      label: "Link",
      value: (row) => `${endText(row.a)} ${endText(row.b)}`,
      cell: (row) => linkAnchor(row.link, row.a, row.b),
    },
    { label: "What was seen", value: (row) => format.sentence(row.text) },
    {
      label: "Heaviest job",
      definition: "An estimate, with its share of the measured traffic.",
      optional: true,
      value: (row) => row.job?.name ?? (row.other_job ? "Another user's" : ""),
      cell: ({ job, other_job }) =>
        job
          ? [jobAnchor(job), h("small", format.percent(job.share))]
          : other_job && "Another user's",
    },
  ];
  return card("Findings", table({ id: "findings", rows: findings, columns, limit: 6 }));
}

export function linksCard({ load }: Network, cables: Cable[]): Child {
  const columns: Column<Cable>[] = [
    {
      label: "Link",
      value: (row) => endsOf(row).map(endText).join(" "),
      cell: (row) => linkAnchor(row.id, ...endsOf(row)),
    },
    { label: "Speed", value: (row) => row.speed },
    numberColumn(
      "Traffic",
      format.byteRate,
      (row) => rateOf(load, row),
      "In the busier direction.",
    ),
    ...loadColumns<Cable>((row) => loadOf(load, row)),
    numberColumn("Wait", format.rate, (row) => load.wait[row.position], WAIT),
    numberColumn("New errors", format.exact, (row) => load.errors[row.position]),
    { label: "Note", optional: true, value: (row) => load.notes[row.position] ?? "" },
  ];
  return card("Links", table({ id: "links", rows: cables, columns, sort: "Load", limit: 10 }));
}

export const WAIT =
  "Ticks in which a port had data to send and no credit to send it (PortXmitWait).";

function sharers({ jobs, other_jobs }: JobLink): Child {
  const others = other_jobs > 0 && `${format.counted(other_jobs, "job")} of other users`;
  return jobs.length || others ? joined([...jobs.map(jobAnchor), others], ", ") : "No known job";
}

export function jobLinksCard(answer: JobFabric): Child {
  const columns: Column<JobLink>[] = [
    {
      label: "Link",
      value: (row) => `${endText(row.from)} ${endText(row.to)}`,
      cell: (row) => linkAnchor(row.link, row.from, row.to, "→"),
    },
    numberColumn("This job", format.byteRate, (row) => row.job_rate, "Estimated from its ranks."),
    numberColumn("Measured", format.byteRate, (row) => row.rate, "All traffic, by the counters."),
    ...loadColumns<JobLink>((row) => row.load),
    {
      label: "Shared with",
      value: (row) => row.jobs.map(({ name }) => name).join(),
      cell: sharers,
    },
  ];
  return card(
    "The job's links, hottest first",
    table({ id: "job-links", rows: answer.links, columns, limit: 10 }),
    answer.total > answer.links.length &&
      note(`These are the hottest of ${format.exact(answer.total)}, counting each direction.`),
    estimateNote(answer.caveats),
  );
}

export function routeCard(query: Query, source: string, destination: string): Child {
  const hops = ({ hops, problem }: Route): Child => [
    h(
      "ol.hops",
      hops.map((hop) => h("li", linkAnchor(hop.link, hop.from, hop.to, "→"))),
    ),
    problem && h("p.problem", format.sentence(problem)),
  ];
  return card(
    `Route from ${source} to ${destination}`,
    withData("fabric/route", { ...query, source, destination }, hops, { exact: true }),
  );
}

export function changesCard(query: Query): Child {
  const columns: Column<Change>[] = [
    { label: "Time (UTC)", value: (row) => clockTime(row.time) },
    {
      label: "Change",
      value: (row) => row.text,
      cell: ({ link, text }) => (link ? fabricLink("fabric-link", { link }, text) : text),
    },
  ];
  const list = ({ changes, total }: Paged & { changes: Change[] }): Child =>
    changes.length
      ? [
          table({ id: "changes", rows: changes, columns, limit: 8 }),
          total > changes.length && note(`These are the latest of ${format.exact(total)}.`),
        ]
      : note("None.");
  return card(
    query.from == null ? "Changes in the last week" : "Changes",
    withData("fabric/changes", { ...query, limit: MOST_CHANGES }, list),
  );
}
