// One floating box, for definitions and for the values under the pointer.
import { fill, h, styled, type Child } from "./dom";

const box = h("div.tooltip", { role: "tooltip", id: "tooltip", hidden: true });
const GAP = 14;

export function hideTip(): void {
  box.hidden = true;
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") hideTip();
});
addEventListener("hashchange", hideTip);

/** Beside a point of the window. */
export function showTip(x: number, y: number, content: Child): void {
  if (!box.isConnected) document.body.append(box);
  fill(box, content);
  box.hidden = false;
  const { width, height } = box.getBoundingClientRect();
  const left = Math.min(x + GAP, document.documentElement.clientWidth - width - GAP);
  const top = y + GAP + height > innerHeight ? y - GAP - height : y + GAP;
  styled(box, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
}

/** Shows `content` while the element is under the pointer or has the focus. */
export function withTip<E extends HTMLElement | SVGElement>(element: E, content: () => Child): E {
  element.addEventListener("pointermove", (event) => {
    const { clientX, clientY } = event as PointerEvent;
    showTip(clientX, clientY, content());
  });
  element.addEventListener("focus", () => {
    const { left, bottom } = element.getBoundingClientRect();
    element.setAttribute("aria-describedby", box.id);
    showTip(left - GAP, bottom - GAP / 2, content());
  });
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("blur", hideTip);
  return element;
}

/** A word whose definition is one hover, or one Tab, away. */
export function term(label: Child, definition: string | undefined): Child {
  return definition ? withTip(h("span.term", { tabindex: 0 }, label), () => definition) : label;
}

/** A tip's title and its named values. */
export function tipRows(title: Child, rows: [string, Child][]): Child {
  return [
    h("strong", title),
    h(
      "dl",
      rows.map(([name, value]) => [h("dt", name), h("dd", value)]),
    ),
  ];
}
