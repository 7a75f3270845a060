// Every node: its state, its jobs and its counters.
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, toolbar } from "../../kit/layout";
import * as state from "../../kit/state";
import type { Paged } from "../api";
import { counterChoice, counterColumn, withCounters, type Counter } from "../counters";
import { withData } from "../data";
import { jobLabel, jobLink } from "../job_list";
import { filter, list, listQuery } from "../list";
import { nodeState, type Node } from "../nodes";
import { empty, pageHead, pageLink, type Page } from "../page";
import { clockTime, hasRange, rangeBar, rangeQuery } from "../range";
import { searchBox } from "../widgets";

const USUAL_COLUMNS = [
  ...["node_cpu", "node_memory", "network_received", "network_sent"],
  ...["bytes", "io_bytes", "gpu"],
];
const MOST_JOBS = 3;

function jobsOn({ jobs, other_jobs }: Node): Child {
  const unlisted = Math.max(0, jobs.length - MOST_JOBS);
  return [
    jobs.slice(0, MOST_JOBS).map((job) => jobLink(job, jobLabel(job))),
    unlisted > 0 && h("small", `and ${format.exact(unlisted)} more`),
    other_jobs > 0 && h("small", `${format.counted(other_jobs, "job")} of other users`),
  ];
}

function noNodes(): HTMLElement {
  if (state.get("q") || state.get("state") || hasRange())
    return empty("No node matches.", "Widen the search, the state or the range of time.");
  return empty(
    "No nodes yet.",
    "A node appears when a job on it reports, and stays while ",
    h("code", "sonde agent"),
    " runs there.",
  );
}

function nodeList(answer: Paged & { nodes: Node[] }, counters: Counter[]): Child {
  return list<Node>({
    id: "nodes",
    rows: answer.nodes,
    paging: answer,
    usualSort: "host",
    columns: [
      { label: "Node", sort: "host", cell: ({ host }) => pageLink("node", { host }, host) },
      {
        label: "State",
        sort: "state",
        definition: "Busy: it has a job. Idle: it reports, and has none. Silent: no recent news.",
        cell: nodeState,
      },
      { label: "Jobs", sort: "jobs", cell: jobsOn },
      ...counters.map((one) => counterColumn<Node>(one, true, (node) => node.metrics, one.name)),
      {
        label: "Last heard (UTC)",
        sort: "seen",
        number: true,
        cell: ({ seen }) => clockTime(seen),
      },
    ],
    none: noNodes(),
  });
}

function nodesCard(all: Counter[]): HTMLElement {
  const { chosen, element } = counterChoice("columns", "Columns", all, USUAL_COLUMNS);
  const query = { q: state.get("q"), state: state.get("state"), ...rangeQuery(), ...listQuery() };
  return card(
    null,
    toolbar(
      searchBox("Search hosts"),
      filter("state", "State", [
        ["", "All"],
        ["busy", "Busy"],
        ["idle", "Idle"],
        ["silent", "Silent"],
      ]),
      h("span.end", element),
    ),
    withData<Paged & { nodes: Node[] }>("nodes", query, (answer) => nodeList(answer, chosen)),
  );
}

export default {
  id: "nodes",
  title: "Nodes",
  order: 200,
  view: () => [
    pageHead("Nodes", hasRange() ? "Means over the range" : "As they are now", rangeBar("Now")),
    withCounters(nodesCard),
  ],
} satisfies Page;
