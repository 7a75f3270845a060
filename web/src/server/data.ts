// Gives views the server's data. A view names what it needs each time that it is drawn; what is
// missing is fetched, and what is live is fetched again, and then the page is drawn again.
import { button } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as state from "../kit/state";
import { address, Failure, request, type Query } from "./api";

interface Entry {
  path: string;
  live: boolean;
  loading: boolean;

  /** When it may be refreshed, on the clock of `performance`. */
  due?: number;
  data?: unknown;
  failure?: Failure;

  /** `data` answers an earlier query to the same path. */
  borrowed?: boolean;
}

export interface Wanted<T = never> {
  /** Whether to keep it up to date. By default, unless a past range is chosen. */
  live?: boolean;

  /** For an answer that says so itself, whether it can no longer change. */
  isFinal?: (data: T) => boolean;

  /** Show "Loading" instead of the answer to the previous query, while waiting. */
  exact?: boolean;
}

/** A slow answer, such as a large job's report, is asked for less often. */
const PAUSE_PER_WAIT = 8;
const LONGEST_PAUSE_MS = 60_000;

let entries = new Map<string, Entry>();
let previous = new Map<string, Entry>();
let drawPage = (): void => undefined;

export function setPageDrawer(draw: () => void): void {
  drawPage = draw;
}

/** Draws the page again, as after `state.remember`. */
export function redraw(): void {
  drawPage();
}

/** Starts a drawing. Whatever the one before it did not ask for is dropped. */
export function beginDrawing(): void {
  [previous, entries] = [entries, new Map()];
}

export function forgetData(): void {
  entries.clear();
  previous.clear();
}

/** While the server is away the last answer stands. A refusal removes it. */
async function load(url: string, entry: Entry): Promise<void> {
  const start = performance.now();
  entry.loading = true;
  try {
    entry.data = await request("GET", url);
    entry.failure = undefined;
  } catch (error) {
    entry.failure = error as Failure;
    if (entry.borrowed || !isPassing(entry.failure)) entry.data = undefined;
  }
  entry.loading = entry.borrowed = false;
  const end = performance.now();
  entry.due = end + Math.min(LONGEST_PAUSE_MS, PAUSE_PER_WAIT * (end - start));
}

function isPassing({ status }: Failure): boolean {
  return status === 0 || status === 429 || status >= 500;
}

function entryFor<T>(path: string, query: Query, { live, isFinal, exact }: Wanted<T>): Entry {
  const url = address(path, query);
  let entry = entries.get(url) ?? previous.get(url);
  if (!entry) {
    const data = exact ? undefined : [...previous.values()].find((old) => old.path === path)?.data;
    entry = { path, live: false, loading: true, data, borrowed: data !== undefined };
    void load(url, entry).then(() => entries.has(url) && redraw());
  }
  const wasLive = entry.live;
  const isLive = isFinal
    ? entry.data !== undefined && !isFinal(entry.data as T)
    : (live ?? !state.range());
  entry.live = isLive;
  // What has just ended is fetched once more, for its last figures.
  if (wasLive && !isLive) void load(url, entry).then(redraw);
  entries.set(url, entry);
  return entry;
}

/** The answer, or undefined until it has come or if it failed. */
export function peek<T>(path: string, query: Query = {}, wanted: Wanted<T> = {}): T | undefined {
  return entryFor(path, query, wanted).data as T | undefined;
}

/** `view` of the answer, or a line saying that it is on its way or why there is none. */
export function withData<T>(
  path: string,
  query: Query,
  view: (data: T) => Child,
  wanted: Wanted<T> = {},
): Child {
  const { data, failure } = entryFor(path, query, wanted);
  if (data !== undefined) return view(data as T);
  if (!failure) return h("p.empty", { role: "status" }, "Loading…");
  return h(
    "p.banner.warning",
    { role: "alert" },
    failure.message,
    " ",
    button("Try again", () => void reload()),
  );
}

async function loadEach(chosen: (entry: Entry) => boolean): Promise<void> {
  const due = [...entries].filter(([, entry]) => chosen(entry));
  await Promise.all(due.map(([url, entry]) => load(url, entry)));
}

/** Fetches everything on the page again and draws it, as after a change. */
export async function reload(): Promise<void> {
  await loadEach(() => true);
  redraw();
}

/** Fetches what is live, without drawing. */
export function refreshLive(): Promise<void> {
  return loadEach((entry) => entry.live && !entry.loading && (entry.due ?? 0) <= performance.now());
}

/** Of what the last drawing asked for. `outage` is why the figures on the page are old. */
export function dataStatus(): { live: boolean; waiting: boolean; outage?: Failure } {
  const all = [...entries.values()];
  return {
    live: all.some((entry) => entry.live),
    waiting: all.some((entry) => entry.borrowed || (entry.data === undefined && !entry.failure)),
    outage: all.find((entry) => entry.failure && entry.data !== undefined)?.failure,
  };
}
