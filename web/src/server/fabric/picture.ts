// Draws the map on a canvas, and finds what is under the pointer.
import { least, max, sort } from "d3-array";

import { CHART_FONT, paint, shades } from "../../kit/colours";
import { sharpCanvas, shortened } from "../../kit/drawing";
import { counted, isMeasured, type Value } from "../../kit/format";
import { ARC_PIXELS, LEAST_FLAT_PIXELS, type Box, type Layout, type Wire } from "./layout";
import type { Cable, Vertex } from "./network";

export interface Look {
  /** From 0 to 1. */
  heat: (cable: Cable) => Value;

  /** Links with a finding, and the ends of links that are down. */
  troubled: Set<Cable>;
  down: [Vertex | undefined, Vertex | undefined][];
  found: Set<Vertex>;
}

export type Target = Box | Wire;
type Point = [number, number];

export const MARGIN = 52;

/** Below this a link is drawn as idle. */
const LEAST_HEAT = 0.005;
const MOST_BOX_PIXELS = 150;
const LEAST_TEXT_PIXELS = 9;
const LEAST_CHARACTERS = 5;
const TEXT_PADDING = 5;
const REACH_PIXELS = 4;
const ARC_PIECES = 12;

function distance([x, y]: Point, [x1, y1]: Point, [x2, y2]: Point): number {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(1, Math.max(0, along));
  return Math.hypot(x - x1 - share * dx, y - y1 - share * dy);
}

/** Managed switches call themselves "MF0;NAME:MODEL/UNIT", and a director has many units. */
function briefName({ name }: Vertex): string {
  const [, own, unit] = /^MF0;(.+):[^:/]+\/(.+)$/.exec(name) ?? [];
  return !own ? name : unit === "U1" ? own : `${own}/${unit}`;
}

export class Picture {
  readonly context: CanvasRenderingContext2D;
  private readonly shade = shades("heat");
  private readonly ink = {
    text: paint("text"),
    muted: paint("muted"),
    grey: paint("grey"),
    wash: paint("wash"),
    surface: paint("surface"),
    link: paint("link"),
    alarm: paint("purple"),
  };
  private readonly wires: Wire[];
  private readonly boxOf: Map<Vertex, Box>;
  private view = { k: 1, x: 0 };

  /** `width` is without the margin. */
  constructor(
    private readonly layout: Layout,
    private readonly look: Look,
    readonly width: number,
  ) {
    this.context = sharpCanvas(width + MARGIN, layout.height);
    this.wires = sort(layout.wires, (wire) => this.weight(wire));
    this.boxOf = new Map(layout.boxes.filter((box) => !box.folded).map((box) => [box.vertex, box]));
  }

  private weight({ cable }: Wire): number {
    return (this.look.heat(cable) ?? 0) + Number(this.look.troubled.has(cable));
  }

  /** A link with both ends out of view would only hide the others. */
  private wiresInView(): Wire[] {
    const inView = (box: Box): boolean => this.centre(box) >= 0 && this.centre(box) <= this.width;
    return this.wires.filter(({ upper, lower }) => inView(upper) || inView(lower));
  }

  private centre(box: Box): number {
    return box.x * this.width * this.view.k + this.view.x;
  }

  private breadth(box: Box): number {
    const room = box.room * this.width * this.view.k;
    return Math.min(MOST_BOX_PIXELS, room - Math.min(8, room * 0.14));
  }

  private path({ upper, lower, lane, lanes }: Omit<Wire, "cable">): Point[] {
    const at = (box: Box): number =>
      this.centre(box) + lane * Math.min(this.breadth(box), lanes * 9);
    const [from, to] = [at(upper), at(lower)];
    if (upper.top !== lower.top)
      return [
        [from, upper.top + upper.height],
        [to, lower.top],
      ];
    return Array.from({ length: ARC_PIECES + 1 }, (_, i) => {
      const share = i / ARC_PIECES;
      return [from + (to - from) * share, upper.top - 4 * ARC_PIXELS * share * (1 - share)];
    });
  }

  private stroke(path: Point[], colour: string, width: number, alpha = 1, dash = 0): void {
    const { context } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dash ? [dash, dash] : []);
    context.beginPath();
    for (const [x, y] of path) context.lineTo(x, y);
    context.stroke();
    context.setLineDash([]);
    context.globalAlpha = 1;
  }

  /** The ramp's faintest part would vanish against the page. */
  private colour(heat: number): string {
    return this.shade(Math.max(0.14, heat));
  }

  private drawWires(pointed?: Target): void {
    const { ink, look } = this;
    const wires = this.wiresInView();
    const crowding = Math.min(1, Math.max(0.16, 120 / wires.length));
    const isPointed = (wire: Wire): boolean =>
      wire === pointed || wire.upper === pointed || wire.lower === pointed;
    const focused = !!pointed && "vertex" in pointed && !pointed.cables;
    for (const wire of wires) {
      const [heat, path] = [look.heat(wire.cable), this.path(wire)];
      const faint = isPointed(wire) ? 1 : focused ? 0.25 * crowding : crowding;
      if (look.troubled.has(wire.cable)) this.stroke(path, ink.alarm, 9, 0.45);
      if (wire === pointed) this.stroke(path, ink.link, 7, 0.5);
      if (!isMeasured(heat)) this.stroke(path, ink.muted, 1, faint, 2);
      else if (heat < LEAST_HEAT) this.stroke(path, ink.grey, 1, faint);
      else {
        const strength = Math.min(1, heat);
        const alpha = focused ? faint : Math.min(1, faint + 1.5 * strength ** 2);
        this.stroke(path, this.colour(heat), 1.2 + 2.3 * strength, alpha);
      }
    }
  }

  /** A link that is down is in no topology, so it is drawn to whichever of its ends are left. */
  private drawDown(): void {
    for (const ends of this.look.down) {
      const boxes = ends.flatMap((end) => (end && this.boxOf.get(end)) ?? []);
      const [upper, lower] = boxes.sort((a, b) => a.top - b.top);
      if (upper && lower)
        this.stroke(this.path({ upper, lower, lane: 0.5, lanes: 3 }), this.ink.alarm, 2.5, 1, 6);
    }
  }

  /** Cut to `room` pixels, or "" if too little of it would be left. */
  private fitted(text: string, room: number): string {
    const { width } = this.context.measureText(text);
    if (width <= room) return text;
    const kept = Math.floor((text.length * room) / width) - 1;
    return kept < LEAST_CHARACTERS ? "" : shortened(text, kept);
  }

  private drawName(box: Box, breadth: number, colour: string): void {
    const { context } = this;
    if (breadth < LEAST_TEXT_PIXELS) return;
    const count = box.cables?.length ?? 0;
    const folded = breadth < LEAST_FLAT_PIXELS ? String(count) : counted(count, "host");
    const name = box.folded ? folded : briefName(box.vertex);
    const flat = this.fitted(name, breadth - TEXT_PADDING);
    const upright = flat !== name && box.height > breadth && !box.cables;
    const scale = Math.min(1, breadth / (LEAST_TEXT_PIXELS + TEXT_PADDING));
    context.save();
    context.translate(this.centre(box), box.top + box.height / 2);
    context.scale(scale, scale);
    if (upright) context.rotate(-Math.PI / 2);
    context.fillStyle = colour;
    context.fillText(upright ? this.fitted(name, box.height / scale - TEXT_PADDING) : flat, 0, 0.5);
    context.restore();
  }

  private drawBox(box: Box, pointed: boolean, broken: Set<Vertex | undefined>): void {
    const { context, ink, look } = this;
    const breadth = this.breadth(box);
    const left = this.centre(box) - breadth / 2;
    if (left > this.width || left + breadth < 0) return;
    const { cables, vertex } = box;
    const heat = max(cables ?? [], look.heat);
    const warm = heat != null && heat >= LEAST_HEAT;
    const found = cables
      ? cables.some(({ a, b }) => look.found.has(a.kind === "switch" ? b : a))
      : look.found.has(vertex);
    const troubled = cables ? cables.some((cable) => look.troubled.has(cable)) : broken.has(vertex);
    context.beginPath();
    context.roundRect(left, box.top, breadth, box.height, Math.min(cables ? 2 : 5, breadth / 4));
    context.fillStyle = found
      ? ink.link
      : warm
        ? this.colour(heat)
        : cables
          ? ink.wash
          : ink.surface;
    if (cables && heat == null && !found) context.fillStyle = ink.surface;
    context.fill();
    context.lineWidth = pointed || troubled ? 2 : 1;
    context.strokeStyle = pointed ? ink.link : troubled ? ink.alarm : ink.grey;
    if (!cables || heat == null || pointed || troubled) context.stroke();
    this.drawName(box, breadth, found || (warm && heat > 0.5) ? ink.surface : ink.text);
  }

  draw(view = this.view, pointed?: Target): void {
    const { context, layout } = this;
    this.view = view;
    context.clearRect(0, 0, this.width + MARGIN, layout.height);
    Object.assign(context, { font: CHART_FONT, textBaseline: "middle", textAlign: "left" });
    context.fillStyle = this.ink.muted;
    for (const row of layout.rows) context.fillText(row.title, 0, row.top + row.height / 2);
    context.save();
    context.translate(MARGIN, 0);
    context.beginPath();
    context.rect(-1, 0, this.width + 1, layout.height);
    context.clip();
    context.textAlign = "center";
    this.drawWires(pointed);
    this.drawDown();
    const broken = new Set(this.look.down.flat());
    for (const box of layout.boxes) this.drawBox(box, box === pointed, broken);
    context.restore();
  }

  /** Among links that are all near, the one that stands out wins. */
  targetAt(point: Point): Target | undefined {
    const [x, y] = point;
    const box = this.layout.boxes.find(
      (box) =>
        y >= box.top &&
        y <= box.top + box.height + 1 &&
        Math.abs(x - this.centre(box)) <= this.breadth(box) / 2 + 1,
    );
    if (box) return box;
    const near = this.wiresInView().flatMap((wire) => {
      const path = this.path(wire);
      const away = Math.min(...path.slice(1).map((to, i) => distance(point, path[i] ?? to, to)));
      return away <= REACH_PIXELS
        ? { wire, score: away - 2 * REACH_PIXELS * this.weight(wire) }
        : [];
    });
    return least(near, ({ score }) => score)?.wire;
  }
}
