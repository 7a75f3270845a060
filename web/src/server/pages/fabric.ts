// The fabric: its map, whole or filtered to a job or to some nodes, live or played back.
import "../fabric/fabric.css";

import { choice, field } from "../../kit/controls";
import { h, joined, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, columns, note } from "../../kit/layout";
import * as state from "../../kit/state";
import { route, type Query } from "../api";
import { peek, redraw, withData } from "../data";
import { hostsOn } from "../fabric/layout";
import { networkMap } from "../fabric/map";
import { jobText, nodeAnchor } from "../fabric/names";
import { search, withFabric, withNetwork, type Network, type Vertex } from "../fabric/network";
import { playbackBar, shownStep, timelineCard, type Timeline } from "../fabric/playback";
import { changesCard, findingsCard, jobLinksCard, linksCard, routeCard } from "../fabric/tables";
import type { Fabric, Finding, JobFabric, JobName, Selection } from "../fabric/types";
import { empty, pageHead, pageLink, type Page } from "../page";
import { clockTime, hasRange, rangeBar, rangeQuery } from "../range";
import { searchBox } from "../widgets";

/** What the page is about. Without `links`, that is the whole fabric. */
interface Scope {
  fabric: Fabric;
  when: Query;
  timeline?: Timeline;
  links?: string[];
  job?: JobName;
  remark?: Child;
  details?: Child;
}

const PLAYBACK_STEPS = 120;
const MOST_MATCHES = 8;
const MOST_JOBS = 200;
const FRESH_VIEW = { zoom: null, left: null, open: null, hosts: null };

function jobMenu(chosen: JobName | undefined): Child {
  const query = { sort: "-off_node_bytes", limit: MOST_JOBS, ...rangeQuery() };
  const listed = peek<{ jobs: (JobName & { nodes: number })[] }>("jobs", {
    ...query,
    state: hasRange() ? null : "running",
  });
  const jobs: JobName[] = listed?.jobs.filter(({ nodes }) => nodes > 1) ?? [];
  if (chosen && !jobs.some(({ id }) => id === chosen.id)) jobs.unshift(chosen);
  const menu = h(
    "select",
    {
      "data-key": "job",
      onchange: () => state.go({ job: menu.value || null, nodes: null, ...FRESH_VIEW }),
    },
    h("option", { value: "" }, "All"),
    jobs.map((job) =>
      h("option", { value: job.id, selected: job.id === chosen?.id }, jobText(job)),
    ),
  );
  return h("label.control", h("span.label", "Job"), menu);
}

function filters(job?: JobName): Child {
  const nodes = field("Nodes", state.get("nodes") ?? "", (text) =>
    state.go({ nodes: text || null, job: null, ...FRESH_VIEW }),
  );
  nodes.querySelector("input")?.setAttribute("placeholder", "Hosts or switches: n[01-08],leaf3");
  return h(
    "div.toolbar.fabric-filters",
    searchBox("Find a name, LID or GUID"),
    jobMenu(job),
    nodes,
  );
}

function matches(found: Vertex[]): Child {
  if (!state.get("q")) return null;
  const more = found.length - MOST_MATCHES;
  return h(
    "p.note.matches",
    { role: "status" },
    found.length ? "Found, and blue on the map: " : "No node has that name, LID or GUID.",
    joined(found.slice(0, MOST_MATCHES).map(nodeAnchor), ", "),
    more > 0 && ` and ${format.exact(more)} more`,
  );
}

function summary({ vertices, cables, load }: Network): string {
  const hosts = new Set(hostsOn(cables).flatMap(({ host }) => host ?? []));
  const switches = vertices.filter(({ kind }) => kind === "switch");
  return [
    format.counted(switches.length, "switch", "switches"),
    format.counted(hosts.size, "host"),
    format.counted(cables.length, "link"),
    load.measured && `measured from ${clockTime(load.from)} to ${format.date(load.to).slice(11)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function staleness({ fabric, when }: Scope, { load }: Network): Child {
  const poller = h("code", "sonde fabric watch");
  if (fabric.silent && when.from == null)
    return h("p.banner.warning", poller, ` last reported at ${format.date(fabric.seen)}.`);
  return !load.measured && h("p.banner", "No traffic was measured in this time.");
}

function mapView(scope: Scope, network: Network): Child {
  const { fabric, when, links, timeline } = scope;
  const cables = links
    ? [...new Set(links.flatMap((id) => network.byId.get(id) ?? []))]
    : network.cables;
  const shown = new Set(cables.flatMap(({ a, b }) => [a.guid, b.guid]));
  const concerns = ({ link, a, b }: Finding): boolean =>
    !links ||
    (network.byId.has(link) ? links.includes(link) : shown.has(a.guid) && shown.has(b.guid));
  const query = { fabric: fabric.name, to: when.to };
  const findings = peek<{ findings: Finding[] }>("fabric/findings", query)?.findings.filter(
    concerns,
  );
  const found = search(network, state.get("q") ?? "");
  const carried = hasRange() ? {} : when;
  return [
    staleness(scope, network),
    card(
      null,
      filters(scope.job),
      matches(found),
      scope.remark,
      cables.length
        ? networkMap({ network, cables, found, findings: findings ?? [], when: carried })
        : empty("There are no links to show."),
      timeline && hasRange() && playbackBar(timeline),
      note(summary(network)),
    ),
    findingsCard(findings ?? []),
    scope.details,
    timeline && timelineCard(timeline),
    !scope.job && linksCard(network, cables),
  ];
}

function show(scope: Scope): Child {
  return withNetwork(scope.fabric.name, scope.when, (network) => mapView(scope, network));
}

function jobView(scope: Scope, id: string): Child {
  const query = { fabric: scope.fabric.name, ...scope.when };
  return withData<JobFabric>(route`jobs/${id}/fabric`, query, (answer) => {
    const { job, from, to } = answer;
    const whole = scope.when.from == null && !answer.live;
    return show({
      ...scope,
      job,
      when: whole ? { from, to } : scope.when,
      links: answer.all_links,
      remark: note(
        "The links that carry the traffic of ",
        pageLink("job", { job: job.id }, jobText(job)),
        whole && ", over its whole life",
        ". Their colours show all traffic, other jobs' too.",
      ),
      details: jobLinksCard(answer),
    });
  });
}

function nodesView(scope: Scope, nodes: string): Child {
  const query = { fabric: scope.fabric.name, to: scope.when.to };
  const view = ({ links, hosts, problems }: Selection): Child => {
    const [a, b, third] = hosts;
    return show({
      ...scope,
      links,
      remark: problems.map((problem) => h("p.problem", format.sentence(problem))),
      details: a && b && !third && columns(routeCard(query, a, b), routeCard(query, b, a)),
    });
  };
  const selection = { ...query, nodes };
  return peek("fabric/selection", selection)
    ? withData("fabric/selection", selection, view)
    : card(null, filters(), withData("fabric/selection", selection, view));
}

function fabricView(fabric: Fabric): Child {
  const range = { fabric: fabric.name, ...rangeQuery() };
  const timeline = peek<Timeline>("fabric/series", { ...range, points: PLAYBACK_STEPS });
  const scope = { fabric, timeline, when: { ...(shownStep(timeline) ?? rangeQuery()) } };
  const [job, nodes] = [state.get("job"), state.get("nodes")];
  return [
    job ? jobView(scope, job) : nodes ? nodesView(scope, nodes) : show(scope),
    changesCard(range),
  ];
}

function head(fabric: Fabric, all: Fabric[]): Child {
  const names = all.map(({ name }): [string, string] => [name, name]);
  return pageHead(
    fabric.name === "default" ? "Fabric" : `Fabric: ${fabric.name}`,
    "The InfiniBand network, and which job is on which link",
    all.length > 1 && choice("fabric", "Fabric", names, redraw).element,
    rangeBar("Latest sweep"),
  );
}

export default {
  id: "fabric",
  title: "Fabric",
  order: 400,
  view: () => withFabric((fabric, all) => [head(fabric, all), fabricView(fabric)]),
} satisfies Page;
