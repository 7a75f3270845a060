// One page of the server. Each file in server/pages exports one by default, and is found by its name.
import { h, type Child } from "../kit/dom";
import * as state from "../kit/state";
import { parameters, type Query } from "./api";
import { pastRange } from "./range";

export interface Page {
  /** The URL's `page`. */
  id: string;
  title: string;

  /** Its place in the menu: Jobs 100, Nodes 200, I/O 300, Alerts 800, Settings 900. */
  order?: number;

  /** For a page that is not in the menu, the id of the one that it belongs under. */
  under?: string;

  /** Called for each change of the URL and for new data, which `withData` in data.ts gives. */
  view(printing: boolean): Child;
}

/** The address of another page. The theme and the range of time go along, and nothing else. */
export function pageHref(page: string, query: Query = {}): string {
  const kept = { last: state.get("last"), ...pastRange(), theme: state.get("theme") };
  return `#${parameters({ page, ...kept, ...query })}`;
}

export function pageLink(page: string, query: Query, ...children: Child[]): HTMLAnchorElement {
  const refresh = (): void => anchor.setAttribute("href", pageHref(page, query));
  const key = `${page} ${parameters(query)}`;
  const anchor = h("a", { "data-key": key, onclick: refresh, onpointerdown: refresh }, children);
  refresh();
  return anchor;
}

/** A page's first line: its title, which also names the window, and controls such as `rangeBar`. */
export function pageHead(title: string, subtitle: Child, ...controls: Child[]): HTMLElement {
  document.title = `${title} · Sonde`;
  return h(
    "div.page-head",
    h("div", h("h1", { tabindex: -1, "data-key": "title" }, title), h("p.note", subtitle)),
    controls,
  );
}

/** In place of a list or chart that has nothing in it. */
export function empty(what: string, ...advice: Child[]): HTMLElement {
  return h("div.empty", h("b", what), advice.length > 0 && h("p", advice));
}
