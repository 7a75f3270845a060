// A table that the server sorts and pages. Its state is the URL's `sort`, `offset` and `limit`.
import { button, choice } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import { exact, UNMEASURED } from "../kit/format";
import * as state from "../kit/state";
import { withTip } from "../kit/tooltip";
import type { Paged, Query } from "./api";
import { redraw } from "./data";
import { empty } from "./page";

export interface ListColumn<Row> {
  label: string;
  definition?: string;
  cell: (row: Row) => Child;

  /** The API's name to sort by. Numbers start with the largest. */
  sort?: string;
  number?: boolean;
}

export interface List<Row> {
  id: string;
  rows: Row[];
  paging: Paged;
  columns: (ListColumn<Row> | false)[];

  /** The order that the server gives unasked. */
  usualSort?: string;

  /** Shown instead when there are no rows. */
  none: Child;
}

const PAGE_SIZES = ["25", "100", "500"];

function pageSize(): number {
  return Number(PAGE_SIZES.find((size) => size === state.get("limit")) ?? PAGE_SIZES[0]);
}

function firstRow(): number {
  return Math.max(0, Math.floor(state.getNumber("offset") ?? 0));
}

export function listQuery(): Query {
  return { sort: state.get("sort"), limit: pageSize(), offset: firstRow() || null };
}

/** A `choice` that narrows a list, and so returns to its first page. "" stands for all. */
export function filter(key: string, label: string, options: [string, string][]): HTMLElement {
  const changed = (): void => {
    state.remember({ offset: null });
    redraw();
  };
  return choice(key, label, options, changed, options.length).element;
}

function heading<Row>(column: ListColumn<Row>, sorted: string | undefined): HTMLElement {
  const { definition, label, number, sort } = column;
  const [up, down] = [sort, `-${sort}`];
  const first = number ? down : up;
  const next = sorted === first ? (number ? up : down) : first;
  const control =
    next && sort
      ? button(label, () => state.go({ sort: next, offset: null }), `sort ${label}`)
      : h("span", { tabindex: definition && 0 }, label);
  if (definition) withTip(control, () => definition).classList.add("term");
  const order = !!sort && (sorted === down ? "descending" : sorted === up && "ascending");
  return h("th", { scope: "col", class: number ? "number" : "text", "aria-sort": order }, control);
}

function cell<Row>(column: ListColumn<Row>, row: Row): HTMLElement {
  const content = column.cell(row);
  const title = content === UNMEASURED && "Not measured";
  return h(
    "td",
    { class: `${column.number ? "number" : "text"} ${title ? "absent" : ""}`, title },
    content,
  );
}

function pager({ total, next }: Paged, shown: number): HTMLElement {
  const [offset, size] = [firstRow(), pageSize()];
  const step = (label: string, to: number | null): HTMLElement => {
    const control = button(label, () => state.go({ offset: to || null }));
    control.disabled = to == null;
    return control;
  };
  const sizes = PAGE_SIZES.map((rows): [string, string] => [rows, rows]);
  return h(
    "div.toolbar.pager",
    h("span.note", `${exact(offset + 1)} to ${exact(offset + shown)} of ${exact(total)}`),
    total > Number(PAGE_SIZES[0]) && [
      filter("limit", "Rows", sizes),
      h(
        "span.control",
        step("Previous", offset ? Math.max(0, offset - size) : null),
        step("Next", next),
      ),
    ],
  );
}

export function list<Row>({ id, rows, paging, none, usualSort, ...more }: List<Row>): Child {
  if (!rows.length && firstRow() > 0)
    return empty(
      "The list ends before this page.",
      button("First page", () => state.go({ offset: null })),
    );
  if (!rows.length) return none;
  const columns = more.columns.filter((column) => !!column);
  const sorted = state.get("sort") ?? usualSort;
  const head = h(
    "tr",
    columns.map((column) => heading(column, sorted)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map((column) => cell(column, row)),
    ),
  );
  return h(
    "div.table.list",
    { "data-table": id },
    h("div.scroll", h("table", h("thead", head), h("tbody", body))),
    pager(paging, rows.length),
  );
}
