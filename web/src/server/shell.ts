// What surrounds every page: the menu, the user, and logging in first.
import modules from "every:server/pages";

import { startApp } from "../kit/app";
import { button } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import * as state from "../kit/state";
import { themeButton } from "../kit/theme";
import { brand } from "../report/masthead";
import { session } from "./api";
import { beginDrawing, dataStatus, forgetData, redraw, setPageDrawer } from "./data";
import { keepLive, liveIndicator, outageBanner } from "./live";
import { findSession, loginView, logOut } from "./login";
import { empty, pageHead, pageLink, type Page } from "./page";
import { keepingPlace } from "./place";

const pages = modules as Page[];
const menu = pages.filter((page) => !page.under).sort((a, b) => (a.order ?? 0) - (b.order ?? 0));

/** Why the session could not be found or ended. It lasts until the next step. */
let trouble: string | null = null;

function noteTrouble(error: Error): void {
  trouble = error.message;
  redraw();
}

function chosenPage(): Page | undefined {
  const id = state.get("page");
  return id ? pages.find((page) => page.id === id) : menu[0];
}

function menuLink(page: Page): HTMLElement {
  const [anchor, chosen] = [pageLink(page.id, {}, page.title), chosenPage()];
  if (page.id === (chosen?.under ?? chosen?.id)) anchor.setAttribute("aria-current", "page");
  return anchor;
}

function topBar(): HTMLElement {
  const { user } = session;
  return h(
    "header.top",
    brand(),
    h("nav.menu.screen-only", { "aria-label": "Pages" }, user && menu.map(menuLink)),
    h(
      "div.control.screen-only",
      user && [liveIndicator(), h("span.who", { title: `Role: ${user.role}` }, user.user)],
      themeButton(),
      user && button("Log out", () => void logOut().catch(noteTrouble)),
    ),
  );
}

/** A fault in one page leaves the menu standing. */
function pageContent(printing: boolean): Child {
  try {
    return (
      chosenPage()?.view(printing) ?? [pageHead("Not found", null), empty("There is no such page.")]
    );
  } catch (error) {
    console.error(error);
    return h("p.banner.warning", `This page could not be drawn: ${String(error)}`);
  }
}

function screen(printing: boolean): Child {
  const warning = trouble && h("p.banner.warning", { role: "alert" }, trouble);
  beginDrawing();
  if (!session.user) {
    forgetData();
    return [topBar(), warning, session.user === null && loginView()];
  }
  const content = pageContent(printing);
  const busy = { "aria-busy": String(dataStatus().waiting) };
  return [
    topBar(),
    h("div.stack.page", { role: "main", ...busy }, warning, outageBanner(), content),
  ];
}

function searchOnSlash(event: KeyboardEvent): void {
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  const box = document.querySelector<HTMLElement>("input.search");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || !box) return;
  event.preventDefault();
  box.focus();
}

/** A new page starts at its top, and so does the keyboard. */
function watchPageChanges(): void {
  const place = (): string => ["page", "job", "host"].map(state.get).join();
  let shown = place();
  state.onChange(() => {
    if (place() === shown) return;
    shown = place();
    scrollTo(0, 0);
    if (document.activeElement === document.body)
      document.querySelector<HTMLElement>("h1")?.focus({ preventScroll: true });
  });
}

export function startShell(): void {
  state.onChange(() => (trouble = null));
  const draw = startApp(screen);
  setPageDrawer(() => keepingPlace(draw));
  watchPageChanges();
  addEventListener("keydown", searchOnSlash);
  findSession().then(redraw, noteTrouble);
  void keepLive();
}
