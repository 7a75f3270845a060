// Small controls that the server's pages share.
import type { Colour } from "../kit/colours";
import { h, type Child } from "../kit/dom";
import { card, swatch } from "../kit/layout";
import * as state from "../kit/state";
import { redraw } from "./data";

const TYPING_PAUSE_MS = 200;

/** The label of the one that is open, which stays so when the page is drawn again. */
let openPopover: string | null = null;

function closePopover(): void {
  openPopover = null;
  for (const open of document.querySelectorAll<HTMLDetailsElement>(".popover[open]")) {
    if (open.contains(document.activeElement)) open.querySelector("summary")?.focus();
    open.open = false;
  }
}

addEventListener("keydown", (event) => event.key === "Escape" && closePopover());
addEventListener("hashchange", closePopover);
addEventListener("pointerdown", ({ target }) => {
  if (!(target instanceof Element && target.closest(".popover[open]"))) closePopover();
});

/** A button that opens a panel under itself. */
export function popover(label: string, content: (close: () => void) => Child): HTMLElement {
  const onclick = (): void => {
    if (details.open) openPopover = null;
    else {
      closePopover();
      openPopover = label;
    }
  };
  const details = h(
    "details.popover.screen-only",
    { open: openPopover === label },
    h("summary", { "data-key": label, onclick }, label),
    h("div.panel", content(closePopover)),
  );
  return details;
}

/** Keeps its text under `q` as it is typed. The key "/" leads to it. */
export function searchBox(placeholder: string): HTMLElement {
  const { hash } = location;
  let timer = 0;
  const search = (text: string): void => {
    if (new URLSearchParams(hash.slice(1)).get("page") !== state.get("page")) return;
    state.remember({ q: text.trim() || null, offset: null });
    redraw();
  };
  const input = h("input.search", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    "aria-keyshortcuts": "/",
    "data-key": "search",
    value: state.get("q"),
    oninput: () => {
      clearTimeout(timer);
      timer = setTimeout(() => search(currentSearch() ?? input.value), TYPING_PAUSE_MS);
    },
  });
  return input;
}

/** A drawing may have replaced the box since the last key. */
function currentSearch(): string | undefined {
  return document.querySelector<HTMLInputElement>("input.search")?.value;
}

/** A card with a control at the end of its title's line. */
export function headedCard(title: Child, control: Child, ...children: Child[]): HTMLElement {
  return card(null, h("div.card-head", h("h2", title), control), children);
}

/** A state as a word with a coloured dot. */
export function badge(text: string, colour: Colour): HTMLElement {
  return h("span.badge", swatch(colour), text);
}
