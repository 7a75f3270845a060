// Who sent how much to whom.
import { sum } from "d3-array";

import { choice } from "../kit/controls";
import { fill, h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { columns, figures, note, toolbar } from "../kit/layout";
import { matrixChart } from "../kit/matrix";
import { numberColumn, table } from "../kit/table";
import { tipRows } from "../kit/tooltip";
import { nodeLink, rankLink, span } from "../report/parts";
import { listNote, rankDetail } from "../report/rank_detail";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";
import type { RankRow, Report, Spread } from "../report/types";

/** `cells` holds source, destination, bytes and messages in turn. */
interface Blocks {
  items: number;
  block: number;
  cells: number[];
  omitted_bytes: number;
  hosts?: string[];
}

interface Layer {
  name: string;
  collective: boolean;
  by_rank: Blocks;
  by_node: Blocks;
}

interface Pair {
  row: number;
  column: number;
  bytes: number;
  messages: number;
}

interface Traffic {
  on_node_bytes: number;
  off_node_bytes: number;
  peers: Spread | null;
}

/** In the order of the recording's numbers for them. */
const TRAFFIC = new Map([
  ["point_to_point", "Point-to-point"],
  ["rma", "One-sided"],
  ["neighbour", "Neighbourhood"],
  ["internal", "Inside collectives"],
  ["nccl", "NCCL"],
]);

const HEAVIEST_PAIRS = 100;

function pairsOf({ cells }: Blocks): Pair[] {
  return Array.from({ length: cells.length / 4 }, (_, i) => {
    const [row = 0, column = 0, bytes = 0, messages = 0] = cells.slice(4 * i, 4 * i + 4);
    return { row, column, bytes, messages };
  });
}

/** The ranks or nodes of one row or column. */
function nameOf({ block, hosts, items }: Blocks, index: number): string {
  const last = Math.min(items, (index + 1) * block) - 1;
  const others = last - index * block;
  return hosts ? `${hosts[index]}${others ? ` +${others}` : ""}` : span(index * block, last);
}

function linkTo(blocks: Blocks, index: number): Child {
  if (blocks.block > 1) return nameOf(blocks, index);
  return blocks.hosts ? nodeLink(nameOf(blocks, index)) : rankLink(index);
}

function totals(report: Report, layer: Layer): Child {
  const pairs = pairsOf(layer.by_rank);
  const traffic = (report.peers as Record<string, Traffic | null> | null)?.[layer.name];
  const [bytes, messages] = [sum(pairs, (pair) => pair.bytes), sum(pairs, (pair) => pair.messages)];
  const offNode =
    traffic && format.ratio(traffic.off_node_bytes, traffic.on_node_bytes + traffic.off_node_bytes);
  return figures([
    { label: "Bytes", value: format.bytes(bytes) },
    { label: "Messages", value: format.count(messages) },
    offNode != null && {
      label: "Off node",
      value: format.percent(offNode),
      definition: TERMS.offNode,
    },
    traffic?.peers && {
      label: "Peers a rank",
      value: format.number(traffic.peers.mean),
      definition: "How many ranks the average rank exchanges data with.",
    },
  ]);
}

function layerView(
  report: Report,
  layer: Layer,
  by: "rank" | "node",
  measure: "bytes" | "messages",
  log: boolean,
): Child {
  const blocks = layer[`by_${by}`];
  const cells = pairsOf(blocks)
    .map((pair) => ({ ...pair, value: pair[measure] }))
    .sort((a, b) => b.value - a.value);
  const chart = matrixChart({
    id: "matrix",
    label: format.capitalised(measure),
    format: measure === "bytes" ? format.bytes : format.count,
    log,
    side: Math.ceil(blocks.items / blocks.block),
    cells: [...cells].reverse(),
    rowTitle: `From ${by}`,
    columnTitle: `To ${by}`,
    nameOf: (index) => blocks.hosts?.[index] ?? String(index * blocks.block),
    tip: (cell) =>
      tipRows(
        `${format.capitalised(by)} ${nameOf(blocks, cell.row)} → ${nameOf(blocks, cell.column)}`,
        [
          ["Bytes", format.bytes(cell.bytes)],
          ["Messages", format.exact(cell.messages)],
          ["Mean size", format.bytes(format.ratio(cell.bytes, cell.messages))],
        ],
      ),
  });
  const heaviest = table<Pair>({
    id: "pairs",
    rows: cells.slice(0, HEAVIEST_PAIRS),
    columns: [
      {
        label: "From",
        value: (pair) => nameOf(blocks, pair.row),
        cell: (pair) => linkTo(blocks, pair.row),
      },
      {
        label: "To",
        value: (pair) => nameOf(blocks, pair.column),
        cell: (pair) => linkTo(blocks, pair.column),
      },
      numberColumn("Bytes", format.bytes, (pair) => pair.bytes),
      numberColumn("Messages", format.count, (pair) => pair.messages),
      numberColumn("Mean size", format.bytes, (pair) => format.ratio(pair.bytes, pair.messages)),
    ],
  });
  return [
    columns(chart, h("div.stack", totals(report, layer), h("h3", "Heaviest pairs"), heaviest)),
    blocks.block > 1 &&
      note(
        `Each row and column adds up ${format.counted(blocks.block, `consecutive ${by}`)}. "sonde export RUN --format matrix" lists every point-to-point pair.`,
      ),
    layer.collective &&
      note(
        "A collective is drawn as the pairs that it logically joins, with its bytes spread evenly over them. The library's algorithm may send other messages.",
      ),
    blocks.omitted_bytes > 0 &&
      note(
        `${format.bytes(blocks.omitted_bytes)} went to peers that are not known, and are not drawn.`,
      ),
  ];
}

function job(report: Report): Child {
  const layers = report.page?.matrix as Layer[] | null | undefined;
  if (!layers?.length)
    return note(layers ? "No rank sent anything to another." : "This document holds no matrix.");
  const body = h("div.stack");
  const draw = (): void => {
    const layer = layers.find(({ name }) => name === operation.value);
    fill(body, layer && layerView(report, layer, by.value, measure.value, scale.value === "log"));
  };
  const operation = choice(
    "operation",
    "Operation",
    layers.map(({ name }) => [name, TRAFFIC.get(name) ?? name]),
    draw,
  );
  const measure = choice(
    "measure",
    "Show",
    [
      ["bytes", "Bytes"],
      ["messages", "Messages"],
    ],
    draw,
  );
  const by = choice(
    "by",
    "By",
    [
      ["rank", "Rank"],
      ["node", "Node"],
    ],
    draw,
  );
  const scale = choice(
    "scale",
    "Scale",
    [
      ["log", "Log"],
      ["linear", "Linear"],
    ],
    draw,
  );
  draw();
  return [toolbar([operation, measure, by, scale].map((control) => control.element)), body];
}

function peersOf(report: Report, rank: RankRow): Child {
  const list = rankDetail(report, rank)?.peers;
  if (!list?.rows.length) return null;
  const kinds = [...TRAFFIC.values()];
  const hosts = new Map(report.by_rank?.map((row) => [row.rank, row.host]));
  const rows = list.rows.map(([peer, traffic, sent, messages, received]) => ({
    peer,
    traffic,
    sent,
    messages,
    received,
  }));
  return [
    table<(typeof rows)[number]>({
      id: "rank-peers",
      rows,
      sort: "Sent",
      columns: [
        {
          label: "Peer",
          value: (row) => row.peer,
          cell: (row) => (row.peer < 0 ? "others" : rankLink(row.peer)),
        },
        { label: "Node", value: (row) => hosts.get(row.peer), optional: true },
        { label: "Operation", value: (row) => kinds[row.traffic] },
        numberColumn("Sent", format.bytes, (row) => row.sent),
        numberColumn("Messages sent", format.count, (row) => row.messages),
        numberColumn("Received", format.bytes, (row) => row.received),
      ],
    }),
    listNote(list),
  ];
}

export default {
  keys: ["peers"],
  title: "Who talks to whom",
  tab: "Communication",
  order: 300,
  job,
  rank: peersOf,
} satisfies Section;
