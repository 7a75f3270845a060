// A sparse square matrix on a canvas, with zoom by pointer and by keyboard.
import { extent } from "d3-array";
import { scaleLinear, scaleLog, type ScaleLinear } from "d3-scale";
import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent, type ZoomTransform } from "d3-zoom";

import { CHART_FONT, paint, shades } from "./colours";
import { button } from "./controls";
import { h, styled, type Child } from "./dom";
import { drawn, sharpCanvas, shortened } from "./drawing";
import type { Format } from "./format";
import { rampLegend, toolbar } from "./layout";
import * as state from "./state";
import { hideTip, showTip } from "./tooltip";

export interface Cell {
  row: number;
  column: number;
  value: number;
}

export interface Matrix<C extends Cell> {
  /** Names its zoom in the URL. */
  id: string;

  /** What the colour shows. */
  label: string;
  format: Format;
  log: boolean;
  side: number;
  cells: C[];
  rowTitle: string;
  columnTitle: string;
  nameOf: (index: number) => string;
  tip: (cell: C) => Child;
  click?: (cell: C) => void;
}

const MOST_PIXELS = 560;
const MOST_CELL_PIXELS = 84;
const TOP = 38;
const LEAST_CELLS_IN_VIEW = 4;
const LEAST_PIXELS_FOR_TEXT = 56;
const NAME_CHARACTERS = 14;
const CHARACTER_PIXELS = 6.5;

type Scale = ScaleLinear<number, number>;

class Picture<C extends Cell> {
  readonly context: CanvasRenderingContext2D;
  readonly size: number;
  readonly left: number;
  private readonly namePixels: number;
  private readonly shade = shades("traffic");
  x: Scale;
  y: Scale;

  constructor(
    private readonly matrix: Matrix<C>,
    private readonly strength: (value: number) => number,
    width: number,
  ) {
    const longest = Math.max(matrix.nameOf(0).length, matrix.nameOf(matrix.side - 1).length);
    this.namePixels = Math.min(NAME_CHARACTERS, longest) * CHARACTER_PIXELS;
    this.left = Math.round(this.namePixels) + 28;
    this.size = Math.max(
      1,
      Math.min(MOST_PIXELS, width - this.left - 1, Math.max(2, matrix.side) * MOST_CELL_PIXELS),
    );
    this.context = sharpCanvas(this.left + this.size + 1, TOP + this.size + 1);
    this.x = this.y = scaleLinear();
  }

  draw(view: ZoomTransform): void {
    const { context, left, size } = this;
    const whole = scaleLinear([0, this.matrix.side], [0, size]);
    this.x = view.rescaleX(whole);
    this.y = view.rescaleY(whole);
    context.clearRect(0, 0, left + size + 1, TOP + size + 1);
    context.save();
    context.translate(left, TOP);
    context.font = CHART_FONT;
    context.textBaseline = "middle";
    this.drawAxes();
    context.fillStyle = paint("wash");
    context.fillRect(0, 0, size, size);
    context.beginPath();
    context.rect(0, 0, size, size);
    context.clip();
    this.drawCells();
    context.restore();
  }

  /** Every 2^n-th index in view, as ranks tend to come in powers of two. */
  private ticks(scale: Scale, pixels: number): number[] {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(pixels / (scale(1) - scale(0)))));
    const ticks = [];
    for (let i = 0; i < this.matrix.side; i += step)
      if (scale(i + 0.5) >= 0 && scale(i + 0.5) <= this.size) ticks.push(i);
    return ticks;
  }

  private drawAxes(): void {
    const { context, matrix, size, x, y } = this;
    const name = (i: number): string => shortened(matrix.nameOf(i), NAME_CHARACTERS);
    context.fillStyle = paint("muted");
    context.textAlign = "right";
    for (const i of this.ticks(y, 22)) context.fillText(name(i), -6, y(i + 0.5));
    context.textAlign = "center";
    for (const i of this.ticks(x, this.namePixels + 12))
      if (x(i + 0.5) + this.namePixels / 2 <= size) context.fillText(name(i), x(i + 0.5), -10);
    context.fillText(matrix.columnTitle, size / 2, 9 - TOP);
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(matrix.rowTitle, -size / 2, 8 - this.left);
    context.restore();
  }

  private drawCells(): void {
    const { context, matrix, size } = this;
    const [x0, y0, pixels] = [this.x(0), this.y(0), this.x(1) - this.x(0)];
    const side = Math.max(1.5, pixels > 6 ? pixels - 1 : pixels);
    const [ink, paper] = [paint("text"), paint("surface")];
    for (const { row, column, value } of matrix.cells) {
      const [left, top] = [x0 + column * pixels, y0 + row * pixels];
      if (left > size || top > size || left < -pixels || top < -pixels) continue;
      const strength = this.strength(value);
      context.fillStyle = this.shade(strength);
      context.fillRect(left, top, side, side);
      if (pixels < LEAST_PIXELS_FOR_TEXT) continue;
      context.fillStyle = strength > 0.5 ? paper : ink;
      context.fillText(matrix.format(value), left + side / 2, top + side / 2);
    }
  }
}

/** The zoom is kept in fractions of the side, so that it holds at any width. */
function savedView(key: string, size: number): ZoomTransform {
  const [k = NaN, x = NaN, y = NaN] = (state.get(key) ?? "").split("_").map(Number);
  const within = (offset: number): number => -size * k * Math.min(1 - 1 / k, Math.max(0, offset));
  return k > 1 && Number.isFinite(k + x + y)
    ? zoomIdentity.translate(within(x), within(y)).scale(k)
    : zoomIdentity;
}

function saveView(key: string, size: number, { k, x, y }: ZoomTransform): void {
  const parts = [k, -x / size / k, -y / size / k].map((part) => Number(part.toFixed(4)));
  state.remember({ [key]: k > 1 ? parts.join("_") : null });
}

/** Returns a function that acts as a key does, and says whether the key means anything. */
function addZoom<C extends Cell>(
  matrix: Matrix<C>,
  picture: Picture<C>,
  area: HTMLElement,
): (key: string) => boolean {
  const { size } = picture;
  const key = `${matrix.id}.zoom`;
  const box: [[number, number], [number, number]] = [
    [0, 0],
    [size, size],
  ];
  const target = select(area);
  const behaviour = zoom<HTMLElement, unknown>()
    .extent(box)
    .translateExtent(box)
    .scaleExtent([1, Math.max(1, matrix.side / LEAST_CELLS_IN_VIEW)])
    .filter((event: MouseEvent) =>
      event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button,
    )
    .wheelDelta((event) => -Math.sign(event.deltaY) * Math.min(0.5, Math.abs(event.deltaY) / 50))
    .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => picture.draw(event.transform));
  target.call(behaviour).call(behaviour.transform, savedView(key, size));
  behaviour.on("end", (event: D3ZoomEvent<HTMLElement, unknown>) =>
    saveView(key, size, event.transform),
  );

  const pan = (across: number, down: number) => (): void => {
    const step = size / 4 / zoomTransform(area).k;
    behaviour.translateBy(target, -across * step, -down * step);
  };
  const actions: Record<string, () => void> = {
    "+": () => behaviour.scaleBy(target, 2),
    "=": () => behaviour.scaleBy(target, 2),
    "-": () => behaviour.scaleBy(target, 0.5),
    "0": () => behaviour.transform(target, zoomIdentity),
    ArrowLeft: pan(-1, 0),
    ArrowRight: pan(1, 0),
    ArrowUp: pan(0, -1),
    ArrowDown: pan(0, 1),
  };
  return (pressed) => (actions[pressed]?.(), pressed in actions);
}

function addPointer<C extends Cell>(
  matrix: Matrix<C>,
  picture: Picture<C>,
  area: HTMLElement,
): void {
  const cellAt = (event: MouseEvent): C | undefined => {
    const row = Math.floor(picture.y.invert(event.offsetY));
    const column = Math.floor(picture.x.invert(event.offsetX));
    return matrix.cells.find((cell) => cell.row === row && cell.column === column);
  };
  area.addEventListener("pointerleave", hideTip);
  area.addEventListener("pointermove", (event) => {
    const cell = cellAt(event);
    if (cell) showTip(event.clientX, event.clientY, matrix.tip(cell));
    else hideTip();
  });
  area.addEventListener("click", (event) => {
    const cell = cellAt(event);
    if (cell) matrix.click?.(cell);
  });
}

export function matrixChart<C extends Cell>(given: Matrix<C>): HTMLElement {
  const matrix = { ...given, cells: given.cells.filter((cell) => cell.value > 0) };
  const [least = 1, most = 1] = extent(matrix.cells, (cell) => cell.value);
  const log = matrix.log && least < most;
  const strength = log ? scaleLog([least, most], [0, 1]) : scaleLinear([0, most], [0, 1]);
  let press: (key: string) => boolean = () => false;

  const chart = drawn(matrix.label, 0, (host, width) => {
    const picture = new Picture(matrix, strength, width);
    const area = h("div.matrix-area", {
      tabindex: 0,
      role: "img",
      "aria-label": `Matrix of ${matrix.label}. Plus and minus zoom, arrows move, 0 resets.`,
      onkeydown: (event: KeyboardEvent) => {
        if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key))
          event.preventDefault();
      },
    });
    const size = `${picture.size}px`;
    styled(area, { left: `${picture.left}px`, top: `${TOP}px`, width: size, height: size });
    host.append(picture.context.canvas, area);
    press = addZoom(matrix, picture, area);
    addPointer(matrix, picture, area);
    return undefined;
  });
  const keys = { "Zoom in": "+", "Zoom out": "-", Reset: "0" };
  const zooming =
    matrix.side > LEAST_CELLS_IN_VIEW &&
    toolbar(
      Object.entries(keys).map(([label, key]) => button(label, () => press(key))),
      h("small.screen-only", "Ctrl + scroll zooms; dragging moves"),
    );
  const scale = `${matrix.label}${log ? " (log scale)" : ""}`;
  return h(
    "figure",
    rampLegend("traffic", scale, matrix.format(log ? least : 0), matrix.format(most)),
    chart,
    zooming,
  );
}
