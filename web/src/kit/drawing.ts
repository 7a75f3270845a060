// Draws charts once they are on the page and their width is known, and again when it changes.
import { h, styled } from "./dom";

/** May return what to do when the drawing is replaced or removed. */
export type Draw = (host: HTMLElement, width: number) => (() => void) | undefined;

interface Drawing {
  draw: Draw;
  width: number;
  dispose?: () => void;
}

const drawings = new Map<HTMLElement, Drawing>();
const observer = new ResizeObserver(() => requestAnimationFrame(drawPending));

/** Brings every chart up to date now, instead of in the next frame. */
export function drawPending(): void {
  const widths = [...drawings.keys()].map((host) => host.clientWidth);
  [...drawings].forEach(([host, drawing], i) => {
    const width = widths[i] ?? 0;
    if (host.isConnected && (width === drawing.width || !width)) return;
    drawing.dispose?.();
    host.replaceChildren();
    if (host.isConnected) {
      drawing.width = width;
      drawing.dispose = drawing.draw(host, width);
    } else {
      drawings.delete(host);
      observer.unobserve(host);
    }
  });
}

/** After a change of colours. */
export function drawAgain(): void {
  for (const drawing of drawings.values()) drawing.width = 0;
  drawPending();
}

/** A box for a chart, which must be put on the page before the next frame. */
export function drawn(label: string, height: number, draw: Draw): HTMLElement {
  const host = h("div.chart", { role: "group", "aria-label": label });
  drawings.set(host, { draw, width: 0 });
  observer.observe(host);
  return styled(host, { "min-height": `${height}px` });
}

/** A canvas that is sharp on any screen, to draw on in CSS pixels. */
export function sharpCanvas(width: number, height: number): CanvasRenderingContext2D {
  const canvas = h("canvas", {
    width: Math.round(width * devicePixelRatio),
    height: Math.round(height * devicePixelRatio),
  });
  const context = styled(canvas, { width: `${width}px`, height: `${height}px` }).getContext("2d");
  if (!context) throw new Error("this browser has no canvas");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** At most `most` characters, keeping the end, which tells paths and hosts apart. */
export function shortened(text: string, most: number): string {
  const characters = [...text];
  return characters.length <= most ? text : `…${characters.slice(1 - most).join("")}`;
}
