// One topic of the page. Each file in src/sections exports one by default, and is found by its name.
import type { Child } from "../kit/dom";
import type { NodeRow, RankRow, Report } from "./types";

export interface Section {
  /**
   * The keys of the JSON report that it shows; findings link here by them. If none has data, the
   * page says why in its place. A key that no section claims is shown as plain tables.
   */
  keys: string[];
  title: string;

  /** The title of its tab. A new title makes a new tab. */
  tab: string;

  /** Of sections and so of tabs: Overview 100, Time 200, Communication 300, I/O 400, GPU 500, Nodes and ranks 800, Run 900. */
  order: number;

  /** What to do to have it measured. */
  howToMeasure?: string;

  /** Where it follows the brushed range (kit/state.ts). Elsewhere it is marked "whole run". */
  followsRange?: "job" | "always";

  /** It makes its own cards, instead of filling one that has its title. */
  ownCards?: boolean;

  /** Each returns null to leave the section out. `node` and `rank` add to those drill-downs. */
  job(report: Report, all: Section[]): Child;
  node?(report: Report, node: NodeRow): Child;
  rank?(report: Report, rank: RankRow): Child;
}
