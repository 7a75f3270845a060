// Light or dark: the system's choice, until the reader makes one.
import { button } from "./controls";
import { drawAgain } from "./drawing";
import * as state from "./state";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
systemDark.addEventListener("change", () => applyTheme());

export function applyTheme(theme = state.get("theme")): void {
  const dark = theme ? theme === "dark" : systemDark.matches;
  const root = document.documentElement;
  if (dark === root.classList.contains("dark")) return;
  root.classList.toggle("dark", dark);
  drawAgain();
}

export function themeButton(): HTMLElement {
  const toggle = button("Light / dark", () => {
    const theme = document.documentElement.classList.contains("dark") ? "light" : "dark";
    state.remember({ theme });
    applyTheme(theme);
  });
  toggle.classList.add("screen-only");
  return toggle;
}
