// Colours, which styles/theme.css defines for light and dark.
import { interpolateRgbBasis } from "d3-interpolate";

/** Okabe and Ito's set, which colour-blind readers can tell apart. */
export const PALETTE = [
  "blue",
  "orange",
  "green",
  "purple",
  "sky",
  "red",
  "yellow",
  "grey",
] as const;
export type Colour = (typeof PALETTE)[number];

/** Each runs steadily from faint to strong, so that it also reads in grey. */
export type Ramp = "heat" | "traffic";

export function paletteColour(position: number): Colour {
  return PALETTE[position % PALETTE.length] ?? "grey";
}

/** For styles and SVG. */
export function cssColour(colour: Colour): string {
  return `var(--${colour})`;
}

/** For a canvas: the present theme's value of a colour, or of "text", "muted", "line" or "wash". */
export function paint(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

const SHADES = 128;

/** For a canvas: the shade for a value from 0 to 1. */
export function shades(ramp: Ramp): (fraction: number) => string {
  const blend = interpolateRgbBasis(paint(`ramp-${ramp}`).split(/\s*,\s*/));
  const table = Array.from({ length: SHADES + 1 }, (_, i) => blend(i / SHADES));
  return (fraction) => table[Math.round(Math.min(1, Math.max(0, fraction || 0)) * SHADES)] ?? "";
}

export const CHART_FONT = "11px Inter, system-ui, sans-serif";
