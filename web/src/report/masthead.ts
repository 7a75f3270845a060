// The top of a page.
import { h, joined, svg, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { themeButton } from "../kit/theme";
import { isPartOfRun } from "./parts";
import type { Report } from "./types";

export function brand(): HTMLElement {
  const mark = svg(
    "svg",
    { viewBox: "0 0 26 26", "aria-hidden": "true" },
    svg("path", { d: "M13 2v9M2.5 14a10.5 10.5 0 0 0 21 0" }),
    svg("circle", { cx: 13, cy: 14, r: 3.5, fill: "var(--blue)" }),
  );
  return h("span.brand", mark, "Sonde");
}

export function masthead(title: string, subtitle: Child): HTMLElement {
  return h(
    "header.masthead",
    brand(),
    h("div", h("h1", { title }, title), h("p.note", subtitle)),
    themeButton(),
  );
}

/** The program and its arguments, without its folder or a launcher that would hide it. */
export function runTitle({ run }: Pick<Report, "run">): string {
  const bare = (path: string): string => format.baseName(path).replace(/[.\d]+$/, "");
  const [words, program] = [run.command?.split(" ") ?? [], bare(run.executable ?? "")];
  const first = program ? words.findIndex((word) => bare(word) === program) : 0;
  const command = words.slice(Math.max(0, first)).join(" ");
  return command.replace(/^\S*\//, "") || format.baseName(run.name);
}

export function runSubtitle({ run, ranks }: Pick<Report, "run" | "ranks">): Child {
  return joined(
    [
      ranks > 0 && `${format.counted(ranks, "rank")} on ${format.counted(run.nodes, "node")}`,
      run.started != null && format.date(run.started),
      run.job_id && `job ${run.job_id}`,
      run.region && `region ${run.region} only`,
      isPartOfRun(run) &&
        `from ${format.duration(run.from_seconds)} to ${format.duration(run.to_seconds)} only`,
    ],
    " · ",
  );
}
