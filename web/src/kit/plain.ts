// Shows any JSON as facts and tables, taking units from the keys' names.
import { h, joined, type Child } from "./dom";
import * as format from "./format";
import { facts } from "./layout";
import { table, type Column } from "./table";

type Fields = Record<string, unknown>;

const MOST_LISTED = 16;
const MOST_COLUMNS = 12;

const FORMATS: [RegExp, format.Format][] = [
  [/bytes_(per|a)_second|bandwidth/, format.byteRate],
  [/^(submitted|started|ended)$/, format.date],
  [/(^|_)seconds$/, format.seconds],
  [/(^|_)bytes(_|$)/, format.bytes],
  [/(^|_)percent$/, format.percentage],
  [/(^|_)(share|fraction|efficiency|utilisation)(_|$)/, format.percent],
  [/(^|_)(rank|pid|line|id)$/, (value) => String(value ?? format.UNMEASURED)],
];

function formatOf(key: string): format.Format {
  return FORMATS.find(([pattern]) => pattern.test(key))?.[1] ?? format.number;
}

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isSpread(value: unknown): value is { min: number; mean: number; max: number } {
  return isObject(value) && "mean" in value && "max_rank" in value;
}

/** Whether it fits on a line. */
function isBrief(value: unknown): boolean {
  if (Array.isArray(value)) return value.every((item) => typeof item !== "object" || item === null);
  return !isObject(value) || isSpread(value);
}

function brief(key: string, value: unknown): Child {
  const write = formatOf(key);
  if (value == null) return format.UNMEASURED;
  if (typeof value === "number") return write(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (isSpread(value)) return `${write(value.mean)} (${write(value.min)} to ${write(value.max)})`;
  if (!Array.isArray(value)) return String(value);
  const rest = value.length - MOST_LISTED;
  const items = value.slice(0, MOST_LISTED).map((item) => brief(key, item));
  return value.length
    ? [joined(items, ", "), rest > 0 && ` and ${format.exact(rest)} more`]
    : "none";
}

function plainTable(id: string, rows: Fields[]): Child {
  const all = [...new Set(rows.flatMap(Object.keys))];
  const keys = all.filter((key) => rows.every((row) => isBrief(row[key]))).slice(0, MOST_COLUMNS);
  const column = (key: string): Column<Fields> => ({
    label: format.heading(key),
    format: rows.some((row) => typeof row[key] === "number" || isSpread(row[key]))
      ? formatOf(key)
      : undefined,
    value: ({ [key]: value }) =>
      isSpread(value)
        ? value.mean
        : value == null || typeof value === "number"
          ? value
          : String(value),
    cell: (row) => brief(key, row[key]),
  });
  const rest = (row: Fields): Child =>
    plain(
      `${id}.row`,
      Object.fromEntries(Object.entries(row).filter(([key]) => !keys.includes(key))),
    );
  return table({
    id,
    rows,
    columns: keys.map(column),
    detail: keys.length < all.length ? rest : undefined,
  });
}

/** `id` names the tables' state in the URL. */
export function plain(id: string, value: unknown): Child {
  if (isBrief(value)) return h("p", brief(id, value));
  if (Array.isArray(value))
    return plainTable(
      id,
      value.map((item) => (isObject(item) ? item : { value: item })),
    );
  const entries = Object.entries(value as Fields);
  return [
    facts(
      entries
        .filter(([, item]) => isBrief(item))
        .map(([key, item]) => [format.heading(key), brief(key, item)]),
    ),
    entries
      .filter(([, item]) => !isBrief(item))
      .map(([key, item]) => [h("h3", format.heading(key)), plain(`${id}.${key}`, item)]),
  ];
}
