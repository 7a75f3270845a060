// The page's state, kept in the URL's fragment so that a view can be bookmarked and sent.

/** Null removes a key. */
export type Changes = Record<string, string | number | null>;

function current(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function get(key: string): string | null {
  return current().get(key);
}

/** Null unless the key holds a finite number. */
export function getNumber(key: string): number | null {
  const text = get(key);
  return text?.trim() && Number.isFinite(Number(text)) ? Number(text) : null;
}

/** The address of the present state with these changes. `show` lasts for one step. */
export function href(changes: Changes): string {
  const state = current();
  for (const [key, value] of Object.entries({ show: null, ...changes } as Changes)) {
    if (value == null) state.delete(key);
    else state.set(key, String(value));
  }
  return `#${state}`;
}

/** A step in the browser's history, after which the page is drawn again. */
export function go(changes: Changes): void {
  location.hash = href(changes);
}

/** Notes what a view has already drawn for itself, such as a table's order. */
export function remember(changes: Changes): void {
  try {
    history.replaceState(null, "", href(changes));
  } catch {
    // Browsers limit how often, and sandboxed previews forbid it. The view itself is right.
  }
}

export function onChange(listener: () => void): void {
  addEventListener("hashchange", listener);
}

export interface Range {
  from: number;
  to: number;
}

/** The brushed range of time, if any. */
export function range(): Range | null {
  const [from, to] = [getNumber("from"), getNumber("to")];
  return from != null && to != null && from < to ? { from, to } : null;
}

/** The share of the interval that lies in the range; 1 without a range. */
export function overlap(within: Range | null, from: number, to: number): number {
  if (!within) return 1;
  if (to <= from) return Number(from >= within.from && from <= within.to);
  return Math.max(0, Math.min(to, within.to) - Math.max(from, within.from)) / (to - from);
}
