// draw_time.mjs FILE...: prints, as JSON, each page's seconds to its first screen and through all
// of its tabs. bench/page.py runs it.
/* global document, performance, requestAnimationFrame, setTimeout */
import { pathToFileURL } from "node:url";

import { launch } from "./chromium.mjs";

// Runs in the page, whose clock starts as it begins to load.
async function visitTabs() {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const tab = (i) => document.querySelectorAll(".tabs a")[i];
  await painted();
  const first = performance.now() / 1000;
  let tabs = 1;
  for (; tab(tabs); tabs++) {
    tab(tabs).click();
    do await painted();
    while (!tab(tabs).hasAttribute("aria-current"));
  }
  return { first, all: performance.now() / 1000, tabs };
}

const browser = await launch();
const results = [];
for (const file of process.argv.slice(2)) {
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  results.push({ ...(await page.evaluate(visitTabs)), errors });
  await page.close();
}
await browser.close();
console.log(JSON.stringify(results));
