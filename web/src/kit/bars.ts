// Bars: one value, parts of a whole, and a histogram.
import { max, sum } from "d3-array";

import { cssColour, type Colour } from "./colours";
import { h, styled, type Child } from "./dom";
import { isMeasured, percent, ratio, type Format, type Value } from "./format";
import { tipRows, withTip } from "./tooltip";

function extent(fraction: Value): string {
  return `${isMeasured(fraction) ? Math.min(100, Math.max(0, fraction * 100)) : 0}%`;
}

function piece(fraction: Value, colour: Colour): HTMLElement {
  return styled(h("span"), { width: extent(fraction), background: cssColour(colour) });
}

/** A fraction from 0 to 1, to stand beside its number. `mark` draws a threshold. */
export function bar(fraction: Value, colour: Colour = "blue", mark?: number): HTMLElement {
  return h(
    "span.bar",
    { "aria-hidden": "true" },
    piece(fraction, colour),
    mark != null && styled(h("i"), { left: extent(mark) }),
  );
}

/** A change from -1 to 1: to the left for less, to the right for more. */
export function changeBar(fraction: Value): HTMLElement {
  const size = Math.abs(fraction ?? 0) / 2;
  const less = (fraction ?? 0) < 0;
  const change = styled(piece(size, less ? "blue" : "red"), {
    "margin-left": extent(less ? 0.5 - size : 0.5),
  });
  return h("span.bar", { "aria-hidden": "true" }, change, styled(h("i"), { left: "50%" }));
}

export interface Part {
  label: string;
  value: Value;
  colour: Colour;
  definition?: string;
}

/** Parts end to end. The full width stands for `whole`, by default their sum. */
export function stackedBar(parts: Part[], format: Format, whole?: number): HTMLElement {
  const shown = parts.filter((part) => isMeasured(part.value));
  const total = sum(shown, (part) => part.value);
  const label = shown.map((part) => `${part.label} ${format(part.value)}`).join(", ");
  const pieces = shown.map((part) => piece(ratio(part.value, whole ?? total), part.colour));
  return withTip(h("span.bar", { role: "img", "aria-label": label }, pieces), () =>
    tipRows(
      format(total),
      shown.map((part) => [
        part.label,
        `${format(part.value)} (${percent(ratio(part.value, total))})`,
      ]),
    ),
  );
}

export interface Bin {
  label: string;
  value: number;
  tip?: Child;
}

/** Columns with their values on top, their labels below, and `axis` under those. */
export function histogram(
  bins: Bin[],
  format: Format,
  axis: string,
  colour: Colour = "blue",
): HTMLElement {
  const tallest = max(bins, (bin) => bin.value);
  const column = (bin: Bin): HTMLElement => {
    const box = styled(h("span"), {
      height: extent(ratio(bin.value, tallest)),
      background: cssColour(colour),
    });
    const element = h(
      "div",
      h("div.column", bin.value > 0 && [h("small", format(bin.value)), box]),
      h("small", bin.label),
    );
    return bin.tip ? withTip(element, () => bin.tip) : element;
  };
  return h("figure.histogram", h("div.bins", bins.map(column)), h("figcaption", axis));
}
