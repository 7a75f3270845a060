// The pieces that a view is put together from.
import { cssColour, type Colour, type Ramp } from "./colours";
import { h, styled, type Child } from "./dom";
import { term } from "./tooltip";

export function card(title: Child, ...children: Child[]): HTMLElement {
  return h("section.card", title && h("h2", title), children);
}

/** Side by side where there is room. */
export function columns(...children: Child[]): HTMLElement {
  return h("div.columns", children);
}

/** Side by side, each as wide as it needs. */
export function flow(...children: Child[]): HTMLElement {
  return h("div.flow", children);
}

export function note(...children: Child[]): HTMLElement {
  return h("p.note", children);
}

export function toolbar(...children: Child[]): HTMLElement {
  return h("div.toolbar", children);
}

export interface Figure {
  label: string;
  value: Child;
  detail?: Child;
  definition?: string;
}

/** A row of large numbers. */
export function figures(list: (Figure | null | undefined | false)[]): HTMLElement {
  return h(
    "dl.figures",
    list.map(
      (figure) =>
        figure &&
        h(
          "div",
          h("dt", term(figure.label, figure.definition)),
          h("dd", h("b", figure.value), figure.detail && h("small", figure.detail)),
        ),
    ),
  );
}

/** Names and values. Those without a value are left out. */
export function facts(list: [Child, Child][]): HTMLElement {
  const known = list.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function swatch(colour: Colour): HTMLElement {
  return styled(h("span.swatch"), { background: cssColour(colour) });
}

export function legend(
  entries: { label: string; colour: Colour; definition?: string }[],
): HTMLElement {
  return h(
    "div.legend",
    entries.map((entry) => h("span", swatch(entry.colour), term(entry.label, entry.definition))),
  );
}

export function rampLegend(ramp: Ramp, label: Child, least: string, most: string): HTMLElement {
  const background = `linear-gradient(to right, var(--ramp-${ramp}))`;
  return h(
    "div.legend",
    h("span", label),
    h("span", least, styled(h("span.ramp"), { background }), most),
  );
}
