// Requests to /api/v1 (docs/api.md), and who is making them.
import { sentence } from "../kit/format";

/** Null and empty values are left out. */
export type Query = Record<string, string | number | null | undefined>;

export type Role = "user" | "agent" | "admin";

export interface User {
  user: string;
  role: Role;
}

export interface Paged {
  total: number;
  next: number | null;
}

/** `status` is 0 when no answer came. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const PATIENCE_MS = 120_000;
const UNAUTHORISED = 401;

/** `user` is undefined until the server has said. `expired` once it stops knowing the user. */
export const session: { user?: User | null; expired: boolean } = { expired: false };

export function isAdmin(): boolean {
  return session.user?.role === "admin";
}

/** route`jobs/${id}`: each value stays one part of the path. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function parameters(query: Query): URLSearchParams {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

/** Relative, so that the pages also work under a proxy's prefix. */
export function address(path: string, query: Query = {}): string {
  const search = String(parameters(query));
  return `api/v1/${path}${search && `?${search}`}`;
}

/** Throws a Failure, with the server's own sentence if it gave one. */
export async function request<T>(method: string, url: string, body?: object): Promise<T> {
  const abandon = new AbortController();
  const timer = setTimeout(() => abandon.abort(), PATIENCE_MS);
  const response = await fetch(url, {
    method,
    headers: { "Sonde-Page": "1", ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: abandon.signal,
  }).catch(() => null);
  const answer = (await response?.json().catch(() => null)) as { error?: string } | null;
  clearTimeout(timer);
  if (!response) throw new Failure(0, "The server does not answer.");
  if (response.ok && answer) return answer as T;
  if (response.status === UNAUTHORISED && session.user)
    Object.assign(session, { user: null, expired: true });
  const fallback = `the server's answer (status ${response.status}) could not be read`;
  throw new Failure(response.status, sentence(answer?.error ?? fallback));
}
