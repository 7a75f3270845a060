// A table that sorts, filters and grows on demand, with its state in the URL.
import { button } from "./controls";
import { fill, h, type Child } from "./dom";
import { exact, UNMEASURED, type Format, type Value } from "./format";
import * as state from "./state";
import { withTip } from "./tooltip";

export interface Column<Row> {
  label: string;
  definition?: string;

  /** What it sorts and filters by. A column that only draws has none. */
  value?: (row: Row) => Value | string;

  /** Makes it a column of numbers. */
  format?: Format;

  /** Its content, if not the value. */
  cell?: (row: Row) => Child;

  /** Left out if no row has a value but 0. */
  optional?: boolean;
}

export interface TableOptions<Row> {
  /** Names its state in the URL, so it is unique on the page. */
  id: string;
  rows: readonly Row[];
  columns: (Column<Row> | false | null | undefined)[];

  /** The label of the column that it starts sorted by; otherwise the rows keep their order. */
  sort?: string;

  /** Rows shown at first. */
  limit?: number;

  /** What opens under a row. */
  detail?: (row: Row) => Child;
}

const USUAL_LIMIT = 12;
const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

export function numberColumn<Row>(
  label: string,
  format: Format,
  value: (row: Row) => Value,
  definition?: string,
): Column<Row> {
  return { label, format, value, definition };
}

export function optional<Row>(column: Column<Row>): Column<Row> {
  return { ...column, optional: true };
}

/** What was not measured comes last either way. */
function compare(a: Value | string, b: Value | string, descending: boolean): number {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  const order =
    typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
  return descending ? -order : order;
}

function cellOf<Row>(column: Column<Row>, row: Row): HTMLElement {
  const value = column.value?.(row);
  const content = column.cell
    ? column.cell(row)
    : column.format && typeof value !== "string"
      ? column.format(value)
      : (value ?? UNMEASURED);
  return h(
    "td",
    { class: kindOf(column), title: content === UNMEASURED && "Not measured" },
    content,
  );
}

function kindOf<Row>(column: Column<Row>): string {
  return column.format ? "number" : column.value ? "text" : "picture";
}

class Table<Row> {
  readonly element: HTMLElement;
  private readonly content = h("div");
  private readonly columns: Column<Row>[];
  private readonly opened = new Set<Row>();
  private sorted?: Column<Row>;
  private reversed: boolean;
  private filter: string;
  private limit: number;

  constructor(private readonly options: TableOptions<Row>) {
    const { id, rows } = options;
    this.columns = options.columns.filter(
      (column): column is Column<Row> =>
        !!column && (!column.optional || rows.some((row) => column.value?.(row))),
    );
    const sort = state.get(`${id}.sort`) ?? options.sort;
    this.sorted = this.columns.find((column) => column.value && column.label === sort);
    this.reversed = state.get(`${id}.reverse`) != null;
    const usual = options.limit ?? USUAL_LIMIT;
    this.limit = Math.max(usual, Math.floor(state.getNumber(`${id}.rows`) ?? 0));
    const isLong = rows.length > usual;
    this.filter = (isLong && state.get(`${id}.filter`)) || "";
    this.element = h("div.table", { "data-table": id }, isLong && this.filterBox(), this.content);
    this.draw();
  }

  /** Numbers start with the largest, text with A. */
  private get descending(): boolean {
    return !!this.sorted?.format !== this.reversed;
  }

  private filterBox(): HTMLElement {
    const input = h("input.filter", {
      type: "search",
      placeholder: "Filter",
      "aria-label": "Filter the rows",
      value: this.filter,
      oninput: () => {
        this.filter = input.value;
        state.remember({ [`${this.options.id}.filter`]: this.filter || null });
        this.draw();
      },
    });
    return input;
  }

  private sortBy(column: Column<Row>): void {
    const { id } = this.options;
    this.reversed = column === this.sorted && !this.reversed;
    this.sorted = column;
    state.remember({ [`${id}.sort`]: column.label, [`${id}.reverse`]: this.reversed ? 1 : null });
    this.draw();
  }

  private chosenRows(): Row[] {
    const wanted = this.filter.toLowerCase();
    const matches = (row: Row): boolean =>
      this.columns.some(
        (column) =>
          !column.format &&
          String(column.value?.(row) ?? "")
            .toLowerCase()
            .includes(wanted),
      );
    const rows = this.options.rows.filter((row) => !wanted || matches(row));
    const value = this.sorted?.value;
    return value ? rows.sort((a, b) => compare(value(a), value(b), this.descending)) : rows;
  }

  private heading(column: Column<Row>): HTMLElement {
    const { definition, label } = column;
    const control = column.value
      ? button(label, () => this.sortBy(column), `${this.options.id} ${label}`)
      : h("span", { tabindex: definition && 0 }, label);
    if (definition) withTip(control, () => definition).classList.add("term");
    const order = column === this.sorted && (this.descending ? "descending" : "ascending");
    return h("th", { scope: "col", class: kindOf(column), "aria-sort": order }, control);
  }

  private line(row: Row, position: number): Child {
    const { detail, id } = this.options;
    const cells = this.columns.map((column) => cellOf(column, row));
    if (!detail) return h("tr", cells);
    const open = this.opened.has(row);
    const toggle = h("button", {
      type: "button",
      "aria-label": "Details",
      "aria-expanded": String(open),
      "data-key": `${id} ${position}`,
      onclick: () => {
        if (!this.opened.delete(row)) this.opened.add(row);
        this.draw();
      },
    });
    return [
      h("tr", h("td.toggle", toggle), cells),
      open && h("tr.detail", h("td", { colspan: cells.length + 1 }, detail(row))),
    ];
  }

  private footer(total: number): Child {
    if (!total) return h("p.note", this.filter ? "No row matches." : "None.");
    if (total <= this.limit) return null;
    const more = Math.min(MORE_ROWS, total - this.limit);
    const grow = (): void => {
      this.limit += more;
      state.remember({ [`${this.options.id}.rows`]: this.limit });
      this.draw();
    };
    return h(
      "p.note",
      `${exact(this.limit)} of ${exact(total)} rows `,
      button(`Show ${more} more`, grow, `${this.options.id} more`),
    );
  }

  private draw(): void {
    const rows = this.chosenRows();
    const head = h(
      "tr",
      this.options.detail && h("td"),
      this.columns.map((column) => this.heading(column)),
    );
    const body = rows.slice(0, this.limit).map((row, i) => this.line(row, i));
    fill(
      this.content,
      h("div.scroll", h("table", h("thead", head), h("tbody", body))),
      this.footer(rows.length),
    );
  }
}

export function table<Row>(options: TableOptions<Row>): HTMLElement {
  return new Table(options).element;
}
