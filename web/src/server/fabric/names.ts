// Nodes, links and jobs as text, and as links to their pages.
import { h, type Child } from "../../kit/dom";
import * as state from "../../kit/state";
import type { Query } from "../api";
import { pageLink } from "../page";
import type { End, JobName } from "./types";

/** A link to one of the fabric's pages, for the same fabric. */
export function fabricLink(page: string, query: Query, ...children: Child[]): HTMLElement {
  return pageLink(page, { fabric: state.get("fabric"), ...query }, children);
}

export function endText({ name, port }: End): string {
  return `${name} port ${port}`;
}

export function nodeAnchor({ guid, name }: Pick<End, "guid" | "name">): HTMLElement {
  return fabricLink("fabric-node", { guid }, name);
}

function endLabel({ name, port }: End): Child {
  return h("span.port", name, h("small", ` port ${port}`));
}

export function linkAnchor(link: string, from: End, to: End, arrow = "↔"): HTMLElement {
  return fabricLink("fabric-link", { link }, endLabel(from), ` ${arrow} `, endLabel(to));
}

export function jobText({ job_id, name }: JobName): string {
  return job_id ? `${name} (${job_id})` : name;
}

/** Leads to the map, filtered to the job. */
export function jobAnchor(job: JobName): HTMLElement {
  return fabricLink("fabric", { job: job.id }, jobText(job));
}
