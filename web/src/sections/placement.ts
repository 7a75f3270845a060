// Which ranks share a node: as the job ran, and as it could.
import { max, range } from "d3-array";

import { stackedBar } from "../kit/bars";
import { paletteColour } from "../kit/colours";
import { h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { columns, figures, legend, note } from "../kit/layout";
import { numberColumn, table } from "../kit/table";
import { rankGrid } from "../report/rank_grid";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";

interface Order {
  name: string;
  on_node_share: format.Value;
  on_node_bytes: number;
  off_node_bytes: number;
  busiest_node_bytes: number;
  node_pairs: number;
}

type Side = "before" | "after";

interface Placement extends Record<Side, { node_of_rank: number[] }> {
  ranks: number;
  present: string;
  already_good: boolean;
  estimated_seconds: format.Value;
  command: string;
  placements: Order[];
  grid: Record<Side | "dims" | "shown" | "ranks", number[]> | null;
}

const NAMES = new Map([
  ["as-run", "As it ran"],
  ["smp", "Consecutive ranks (SMP)"],
  ["round-robin", "Round robin"],
]);
const RANKS_A_ROW = 8;
const MOST_IN_ROWS = 64;

const ON_NODE = {
  label: "On node",
  colour: "blue",
  definition: "Bytes between ranks on the same node.",
} as const;
const OFF_NODE = { label: "Off node", colour: "red", definition: TERMS.offNode } as const;

function nameOf(order: Order): string {
  return NAMES.get(order.name) ?? format.heading(order.name);
}

/** Without a grid of the program's, the first ranks are laid out in rows. */
function nodeMap(placement: Placement, side: Side): Child {
  const { grid } = placement;
  const count = Math.min(placement.ranks, MOST_IN_ROWS);
  const ranks = grid?.ranks ?? range(count);
  const nodes = grid?.[side] ?? placement[side].node_of_rank;
  return rankGrid({
    label: `The node of each rank, ${side}`,
    dims: grid?.dims ?? [Math.ceil(count / RANKS_A_ROW), Math.min(count, RANKS_A_ROW)],
    known: grid?.shown,
    cell: (position) => {
      const [rank, node] = [ranks[position], nodes[position]];
      if (rank == null || node == null) return { text: "", tip: "No rank" };
      return {
        text: String(node),
        tip: `Rank ${rank} on node ${node}`,
        colour: paletteColour(node),
      };
    },
  });
}

function sideView(placement: Placement, side: Side, order: Order | undefined): Child {
  return (
    order &&
    h(
      "div.stack",
      h(
        "h3",
        `${format.capitalised(side)}: ${nameOf(order).replace(/^./, (first) => first.toLowerCase())}`,
      ),
      figures([
        { label: "Off node", value: format.bytes(order.off_node_bytes), definition: TERMS.offNode },
        { label: "Stays on node", value: format.percent(order.on_node_share) },
      ]),
      nodeMap(placement, side),
    )
  );
}

function orderTable(orders: Order[]): Child {
  const total = max(orders, (order) => order.on_node_bytes + order.off_node_bytes);
  return table<Order>({
    id: "placements",
    rows: orders,
    columns: [
      { label: "Placement", value: nameOf },
      {
        label: "On and off node",
        cell: (order) =>
          stackedBar(
            [
              { ...ON_NODE, value: order.on_node_bytes },
              { ...OFF_NODE, value: order.off_node_bytes },
            ],
            format.bytes,
            total,
          ),
      },
      numberColumn("On node", format.percent, (order) => order.on_node_share),
      numberColumn("Off node", format.bytes, (order) => order.off_node_bytes),
      numberColumn(
        "Busiest node",
        format.bytes,
        (order) => order.busiest_node_bytes,
        "What the node that sends most to others sends.",
      ),
      numberColumn(
        "Pairs of nodes",
        format.exact,
        (order) => order.node_pairs,
        "Those that exchange any bytes.",
      ),
    ],
  });
}

export default {
  keys: ["placement"],
  title: "Placement",
  tab: "Communication",
  order: 320,

  job: (report) => {
    const placement = report.placement as Placement;
    const named = (name: string): Order | undefined =>
      placement.placements.find((order) => order.name === name);
    const saving = placement.estimated_seconds
      ? `, and could save an estimated ${format.seconds(placement.estimated_seconds)}`
      : "";
    return [
      h(
        "p",
        placement.already_good
          ? "A quick search found no clearly better order of ranks."
          : [
              `Another order of ranks sends less over the network${saving}. For the launcher's file: `,
              h("code", placement.command),
            ],
      ),
      columns(
        sideView(placement, "before", named(placement.present)),
        !placement.already_good && sideView(placement, "after", named("optimised")),
      ),
      note(
        `Each square is a rank, ${placement.grid ? "at its place in the program's grid" : `in order, up to the first ${MOST_IN_ROWS}`}, with the number and colour of its node.`,
      ),
      orderTable(placement.placements),
      legend([ON_NODE, OFF_NODE]),
    ];
  },
} satisfies Section;
