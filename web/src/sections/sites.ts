// MPI time by the place in the program that made the call.
import * as format from "../kit/format";
import { numberColumn, optional, table } from "../kit/table";
import { callTable } from "../report/call_table";
import { cutNote, named } from "../report/parts";
import { listNote, rankDetail } from "../report/rank_detail";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";

export default {
  keys: ["sites"],
  title: "Call sites",
  tab: "Time",
  order: 230,
  followsRange: "job",
  job: (report) =>
    report.sites && [
      callTable(report, "sites", report.sites, {
        label: "Call and place",
        value: (site) => `${site.call} ${site.place}`,
        cell: (site) => named(site.call, site.place),
      }),
      cutNote(report, "sites"),
    ],
  rank: (report, rank) => {
    const list = rankDetail(report, rank)?.sites;
    if (!list?.rows.length) return null;
    const sites = new Map(report.sites?.map((site) => [site.id, site]));
    const rows = list.rows
      .map(([id, count, seconds, sync, sent]) => ({
        site: sites.get(id),
        count,
        seconds,
        sync,
        sent,
      }))
      .filter(({ site }) => site?.family !== "startup");
    return [
      table<(typeof rows)[number]>({
        id: "rank-sites",
        rows,
        sort: "This rank",
        columns: [
          {
            label: "Call and place",
            value: ({ site }) => `${site?.call} ${site?.place}`,
            cell: ({ site }) =>
              named(site?.call ?? "A site that this page does not hold", site?.place),
          },
          numberColumn("This rank", format.seconds, (row) => row.seconds),
          numberColumn("Mean", format.seconds, (row) => row.site?.seconds.mean, TERMS.mean),
          optional(numberColumn("Sync", format.seconds, (row) => row.sync, TERMS.sync)),
          numberColumn("Calls", format.count, (row) => row.count),
          numberColumn("Sent", format.bytes, (row) => row.sent, TERMS.sent),
        ],
      }),
      listNote(list),
    ];
  },
} satisfies Section;
