// Keeps the reader's place while live data draws the page again under them.

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

let pressed = false;
addEventListener("pointerdown", () => (pressed = true), true);
for (const end of ["pointerup", "pointercancel", "contextmenu"])
  addEventListener(end, () => setTimeout(() => (pressed = false)), true);

/** Whether drawing now would take something from under the reader's hands. */
export function isReaderBusy(): boolean {
  const openMenu = CSS.supports("selector(:open)") ? "select:open" : "select:focus";
  return (
    pressed ||
    getSelection()?.isCollapsed === false ||
    !!document.querySelector(`${openMenu}, details[open], [aria-expanded="true"]`)
  );
}

function all(selector: string): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(selector)];
}

function isTyped(element: Element | null): element is HTMLInputElement {
  return element instanceof HTMLInputElement && element.selectionStart != null;
}

/** Calls `draw`, and puts back the focus, the text being typed and how far tables were scrolled. */
export function keepingPlace(draw: () => void): void {
  const before = document.activeElement;
  const position = all(FOCUSABLE).findIndex((element) => element === before);
  const scrolled = all(".scroll").map((box) => box.scrollLeft);
  draw();
  all(".scroll").forEach((box, i) => (box.scrollLeft = scrolled[i] ?? 0));
  const twin = all(FOCUSABLE)[position];
  if (document.activeElement === document.body && twin?.tagName === before?.tagName)
    twin?.focus({ preventScroll: true });
  const after = document.activeElement;
  if (!isTyped(before) || !isTyped(after) || before === after) return;
  if (before.dataset.key !== after.dataset.key) return;
  after.value = before.value;
  after.setSelectionRange(before.selectionStart, before.selectionEnd);
}
