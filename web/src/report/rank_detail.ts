// The rows that the page holds for one rank (src/report/page/page_part_ranks.c).
import type { Child } from "../kit/dom";
import { exact, type Value } from "../kit/format";
import { note } from "../kit/layout";
import type { RankRow, Report } from "./types";

interface List<Row> {
  total: number;
  rows: Row[];
}

interface RankDetail {
  sites: List<[id: number, count: number, seconds: number, sync: Value, sent: number]>;
  peers: List<[peer: number, traffic: number, sent: number, messages: number, received: number]>;
  functions?: List<[position: number, seconds: number]>;
}

export function rankDetail(report: Report, rank: RankRow): RankDetail | undefined {
  const details = report.page?.ranks as RankDetail[] | null | undefined;
  return details?.[report.by_rank?.indexOf(rank) ?? -1];
}

export function listNote({ rows, total }: List<unknown>): Child {
  return (
    rows.length < total &&
    note(`This page holds the largest ${rows.length} of this rank's ${exact(total)}.`)
  );
}
