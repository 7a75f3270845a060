// Lends Playwright to the Python tests (tests/e2e/support/browser.py): each line of input is a
// method call as JSON, and each line of output its result.
import { createInterface } from "node:readline";

import { launch } from "./chromium.mjs";

const TIMEOUT_MS = 120_000;
// The same engine without the browser's own windows, at half the cost.
const browser = await launch("chromium-headless-shell");

// A page with `faults()`: its errors, and each request for anything but its own file or server.
// Those requests are stopped.
async function open(url, options) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const own = new URL(url);
  const isOwn = ({ protocol, host, pathname }) =>
    protocol === own.protocol && host === own.host && (host || pathname === own.pathname);
  const faults = [];
  page.faults = () => faults.splice(0);
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.route(
    (target) => !isOwn(target),
    (route) => {
      faults.push(`request: ${route.request().url()}`);
      return route.abort();
    },
  );
  await page.goto(url);
  return page;
}

const objects = [{ open }];

function isData(value) {
  return Object(value) !== value || Array.isArray(value) || value.constructor === Object;
}

// Playwright calls a function that it is given, but only evaluates a string.
function withFunction([source, ...rest]) {
  return [Object.assign(() => {}, { toString: () => source }), ...rest];
}

async function answer({ target, path, args }) {
  const owner = path.slice(0, -1).reduce((object, name) => object[name], objects[target]);
  const method = path.at(-1);
  const value = await owner[method](...(method.startsWith("evaluate") ? withFunction(args) : args));
  return isData(value) ? { value: value ?? null } : { object: objects.push(value) - 1 };
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await answer(JSON.parse(line)).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(reply));
}
await browser.close();
