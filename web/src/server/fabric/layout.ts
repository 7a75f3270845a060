// Where the map puts things: a row of boxes for each tier, with the hosts at the bottom.
import { group, mean, min } from "d3-array";

import { peerOf, type Cable, type Vertex } from "./network";

/** `x` (the centre) and `room` are fractions of the map's width. The rest is in pixels. */
export interface Box {
  x: number;
  room: number;
  top: number;
  height: number;
  vertex: Vertex;

  /** For a host under its switch, its link. For folded hosts, whose `vertex` is the switch, all. */
  cables?: Cable[];
  folded?: boolean;
}

export interface Wire {
  cable: Cable;
  upper: Box;
  lower: Box;

  /** From -0.5 to 0.5, among the links that join the same two boxes. */
  lane: number;
  lanes: number;
}

export interface Layout {
  boxes: Box[];
  wires: Wire[];
  rows: { title: string; top: number; height: number }[];
  height: number;
  mostInRow: number;
}

/** Up to this many hosts stand in a row of their own. More hang under their switches. */
export const MOST_HOSTS_IN_ROW = 48;

/** With less room than this, a box is upright and its name runs upwards. */
export const LEAST_FLAT_PIXELS = 76;
export const ARC_PIXELS = 40;

const FLAT_HEIGHT = 28;
const UPRIGHT_HEIGHT = 72;
const FOLDED_HEIGHT = 20;
const HOST_HEIGHT = 14;
const STEM = 8;

const byName = new Intl.Collator("en", { numeric: true }).compare;

function isHost(vertex: Vertex): boolean {
  return vertex.kind !== "switch";
}

/** The cables that the map can show: a switch's own aggregation node is left out. */
export function drawable(cables: Cable[]): Cable[] {
  return cables.filter(({ a, b }) => a.kind !== "aggregator" && b.kind !== "aggregator");
}

export function hostsOn(cables: Cable[]): Vertex[] {
  return [...new Set(cables.flatMap(({ a, b }) => [a, b]))].filter(isHost);
}

class Builder {
  readonly layout: Layout = { boxes: [], wires: [], rows: [], height: 0, mostInRow: 1 };
  private readonly placed = new Map<Vertex, Box>();
  private readonly shown: Set<Cable>;

  constructor(
    private readonly cables: Cable[],
    private readonly width: number,
  ) {
    this.shown = new Set(cables);
  }

  private hostCables(vertex: Vertex): Cable[] {
    return vertex.cables
      .filter((cable) => this.shown.has(cable) && isHost(peerOf(cable, vertex)))
      .sort((a, b) => byName(peerOf(a, vertex).name, peerOf(b, vertex).name));
  }

  /** Switches often share a description, so the lowest tier follows its hosts' names. */
  private inOrder(tiers: Vertex[][]): Vertex[][] {
    const position = new Map<Vertex, number>();
    const key = (vertex: Vertex): string => {
      const cables = this.hostCables(vertex);
      const middle = cables[cables.length >> 1];
      return middle ? peerOf(middle, vertex).name : vertex.name;
    };
    const centre = (vertex: Vertex): number =>
      mean(vertex.cables, (cable) => position.get(peerOf(cable, vertex))) ?? 1;
    return tiers.map((tier) => {
      const keyed = tier.map((vertex) => ({ vertex, key: key(vertex), centre: centre(vertex) }));
      // Spines that reach the same leaves count as level, even if one has lost a link.
      keyed.sort(
        (a, b) => Math.round(a.centre * 8) - Math.round(b.centre * 8) || byName(a.key, b.key),
      );
      keyed.forEach(({ vertex }, i) => position.set(vertex, (i + 0.5) / tier.length));
      return keyed.map(({ vertex }) => vertex);
    });
  }

  private addRow(title: string, row: Vertex[]): void {
    const { layout } = this;
    const room = 1 / row.length;
    const height = room * this.width < LEAST_FLAT_PIXELS ? UPRIGHT_HEIGHT : FLAT_HEIGHT;
    row.forEach((vertex, i) => {
      const box = { x: (i + 0.5) * room, room, top: layout.height, height, vertex };
      this.placed.set(vertex, box);
      layout.boxes.push(box);
    });
    layout.rows.push({ title, top: layout.height, height });
    layout.height += height;
    layout.mostInRow = Math.max(layout.mostInRow, row.length);
  }

  private hangHosts(leaves: Vertex[], isOpen: (vertex: Vertex) => boolean): void {
    const { layout } = this;
    const top = layout.height + STEM;
    for (const vertex of leaves) {
      const [{ x, room }, cables] = [this.placed.get(vertex) as Box, this.hostCables(vertex)];
      const boxes: Box[] = isOpen(vertex)
        ? cables.map((cable, i) => {
            const place = { x, room, top: top + i * HOST_HEIGHT, height: HOST_HEIGHT - 1 };
            return { ...place, vertex: peerOf(cable, vertex), cables: [cable] };
          })
        : [{ x, room, top, height: FOLDED_HEIGHT, vertex, cables, folded: true }];
      for (const box of cables.length ? boxes : []) {
        layout.boxes.push(box);
        layout.height = Math.max(layout.height, box.top + box.height);
      }
    }
    layout.rows.push({ title: "Hosts", top, height: FOLDED_HEIGHT });
  }

  private addWires(): void {
    const between = this.cables.filter(({ a, b }) => this.placed.has(a) && this.placed.has(b));
    const bundles = group(between, ({ a, b }) => [a.guid, b.guid].sort().join());
    for (const bundle of bundles.values())
      bundle.forEach((cable, i) => {
        const ends = [this.placed.get(cable.a), this.placed.get(cable.b)] as [Box, Box];
        const [upper, lower] = ends.sort((a, b) => a.top - b.top);
        const lanes = bundle.length;
        this.layout.wires.push({ cable, upper, lower, lanes, lane: (i + 0.5) / lanes - 0.5 });
      });
  }

  build(isOpen: (vertex: Vertex) => boolean, allOpen: boolean): Layout {
    const { cables, layout } = this;
    const vertices = [...new Set(cables.flatMap(({ a, b }) => [a, b]))];
    const byTier = group(
      vertices.filter((vertex) => !isHost(vertex)),
      (vertex) => vertex.tier,
    );
    const tiers = this.inOrder([...byTier].sort(([a], [b]) => a - b).map(([, tier]) => tier));
    const gap = cables.length > 200 ? 190 : 110;
    const level = ({ a, b }: Cable): boolean =>
      a.tier === b.tier && a.tier === (tiers.at(-1)?.[0] ?? a).tier;
    layout.height = cables.some(level) ? ARC_PIXELS + 4 : 4;
    [...tiers].reverse().forEach((tier, i) => {
      if (i) layout.height += gap;
      this.addRow(`Tier ${tier[0]?.tier}`, tier);
    });
    const hosts = vertices.filter(isHost);
    if (!tiers.length || (allOpen && hosts.length <= MOST_HOSTS_IN_ROW)) {
      const under = (host: Vertex): number =>
        min(host.cables, (cable) => this.placed.get(peerOf(cable, host))?.x) ?? 1;
      hosts.sort((a, b) => under(a) - under(b) || byName(a.name, b.name));
      if (tiers.length && hosts.length) layout.height += gap / 2;
      if (hosts.length) this.addRow("Hosts", hosts);
    } else if (hosts.length) this.hangHosts(tiers[0] ?? [], isOpen);
    this.addWires();
    layout.height += 4;
    return layout;
  }
}

/** With `allOpen`, the hosts of the switches in `toggled` are folded; without, only they are not. */
export function arrange(
  cables: Cable[],
  width: number,
  allOpen: boolean,
  toggled: string[],
): Layout {
  const isOpen = (vertex: Vertex): boolean => allOpen !== toggled.includes(vertex.guid);
  return new Builder(cables, width).build(isOpen, allOpen);
}
