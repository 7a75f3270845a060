// Keeps a page drawn: at the start, on each change of the URL, and for printing.
import "uplot/dist/uPlot.min.css";
import "../styles/theme.css";
import "../styles/kit.css";

import { fill, h, styled, type Child } from "./dom";
import { drawPending } from "./drawing";
import * as state from "./state";
import { applyTheme } from "./theme";

/** Scrolls to the element that the state's `show` names in `data-keys`, and marks it. */
function reveal(root: HTMLElement): boolean {
  const key = state.get("show");
  const target = key && root.querySelector<HTMLElement>(`[data-keys~="${CSS.escape(key)}"]`);
  if (!target) return false;
  target.classList.add("revealed");
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
  return true;
}

/** Shows `view()` in the body, and returns a function that draws it again, as for new data. */
export function startApp(view: (printing: boolean) => Child): () => void {
  const root = h("div.app");
  const place = (): string => ["tab", "node", "rank"].map(state.get).join();
  let shownPlace = place();

  const draw = (printing: boolean): void => {
    // Holding the height keeps the scroll position while the charts are empty.
    styled(root, { "min-height": `${root.offsetHeight}px` });
    root.classList.toggle("printing", printing);
    fill(root, view(printing));
    if (printing) for (const details of root.querySelectorAll("details")) details.open = true;
    applyTheme(printing ? "light" : undefined);
    drawPending();
    root.style.removeProperty("min-height");
  };
  const navigate = (): void => {
    draw(false);
    if (!reveal(root) && place() !== shownPlace) scrollTo(0, 0);
    shownPlace = place();
  };

  document.body.append(root);
  state.onChange(navigate);
  addEventListener("beforeprint", () => draw(true));
  addEventListener("afterprint", () => draw(false));
  navigate();
  return () => draw(false);
}
