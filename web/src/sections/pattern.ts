// The communication as a sum of known patterns, and what they leave unexplained.
import { bar } from "../kit/bars";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { columns, figures, note } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import { rankColumn } from "../report/parts";
import { rankGrid } from "../report/rank_grid";
import type { Section } from "../report/section";

interface Term {
  kind: string;
  text: string;
  bytes: number;
  share: number;
  scale: number;
  calls: string | null;
  dims?: number[];
  periodic?: boolean[];
  rank_order?: boolean;
  members?: number[] | null;
  directions?: { offset: number[] }[];
}

interface Misfit {
  src: number;
  dst: number;
  observed: number;
  model: number;
}

interface Pattern {
  expression: string | null;
  meaning: string | null;
  explained: format.Value;
  point_to_point_explained: format.Value;
  residual_bytes: number;
  terms: Term[];
  residual: { largest: Misfit[] };
}

const GRID_KINDS = ["stencil", "sweep", "ring"];

function gridOf(pattern: Pattern): Child {
  const term = pattern.terms.find(({ kind, dims }) => dims && GRID_KINDS.includes(kind));
  if (!term?.dims) return null;
  const { dims, periodic, members } = term;
  const cell = (position: number): { text: string; tip: string } => {
    const rank = term.rank_order ? position : members?.[position];
    return {
      text: String(rank ?? "?"),
      tip: rank == null ? "This page does not list the grid's ranks." : `Rank ${rank}`,
    };
  };
  const shape = dims.join(" × ");
  return [
    h("h3", `The ${term.kind}'s grid of ${shape} ranks`),
    rankGrid({
      label: `A grid of ${shape} ranks`,
      dims,
      periodic,
      cell,
      links: term.directions?.map(({ offset }) => offset) ?? [],
    }),
    note(
      "Lines join neighbours",
      periodic?.some(Boolean) && "; one that leaves an edge comes back at the opposite edge",
      ". ",
      dims.length > 2 && "Links between planes are not drawn.",
    ),
  ];
}

function termTable(terms: Term[]): Child {
  return (
    terms.length > 0 &&
    h(
      "div",
      h("h3", "Terms"),
      table<Term>({
        id: "terms",
        rows: terms,
        columns: [
          {
            label: "Term",
            value: (term) => term.text,
            cell: (term) => [h("code", term.text), term.calls && h("small", term.calls)],
          },
          numberColumn("Bytes", format.bytes, (term) => term.bytes),
          numberColumn("Share", format.percent, (term) => term.share),
          { label: "", cell: (term) => bar(term.share) },
        ],
      }),
    )
  );
}

function residualTable(rows: Misfit[]): Child {
  return (
    rows.length > 0 &&
    h(
      "div",
      h("h3", "Residual: the pairs that fit worst"),
      table<Misfit>({
        id: "residual",
        rows: rows.slice(0, 6),
        columns: [
          rankColumn("From", (pair) => pair.src),
          rankColumn("To", (pair) => pair.dst),
          numberColumn("Observed", format.bytes, (pair) => pair.observed),
          numberColumn("Pattern", format.bytes, (pair) => pair.model),
          numberColumn(
            "Difference",
            format.signed(format.bytes),
            (pair) => pair.observed - pair.model,
          ),
        ],
      }),
    )
  );
}

export default {
  keys: ["pattern"],
  title: "The pattern",
  tab: "Communication",
  order: 310,
  job: (report) => {
    const pattern = report.pattern as Pattern;
    if (pattern.explained == null) return null;
    return [
      pattern.meaning && h("p", pattern.meaning),
      pattern.expression && h("p.expression", pattern.expression),
      figures([
        {
          label: "Explained",
          value: format.percent(pattern.explained),
          definition:
            "1 minus the residual over all bytes between different ranks. A collective counts as the pairs that it joins.",
        },
        pattern.point_to_point_explained != null && {
          label: "Without collectives",
          value: format.percent(pattern.point_to_point_explained),
        },
        {
          label: "Residual",
          value: format.bytes(pattern.residual_bytes),
          definition:
            "The sum, over pairs of ranks, of the difference between the observed bytes and the pattern's.",
        },
      ]),
      gridOf(pattern),
      columns(termTable(pattern.terms), residualTable(pattern.residual.largest)),
    ];
  },
} satisfies Section;
