"""Playwright and Chromium for the tests, through web/tools/remote.mjs.

Pages and locators have Playwright's JavaScript methods, under their JavaScript names. Keyword
arguments become the options: page.getByRole("link", name="Time").click().
"""

import json
import subprocess

from .paths import ROOT
from .process import TIMEOUT, wait_until


class Remote:
    """An object in the Node.js process, or a path of properties from one."""

    def __init__(self, browser, target, path=()):
        self._browser, self._target, self._path = browser, target, path

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Remote(self._browser, self._target, (*self._path, name))

    def __call__(self, *args, **options):
        return self._browser.call(self._target, self._path, [*args, options] if options else args)


class Page(Remote):
    """A Playwright page, with helpers for what Sonde's pages share."""

    def text(self, selector="body"):
        return self.locator(selector).first().innerText()

    def rows(self, table):
        """The shown rows of the kit's table with that id, as {heading: text}."""
        # In one step, since a live page replaces its tables.
        read = ("selector => [...document.querySelector(selector)?.rows ?? []]"
                ".map(row => [...row.cells].map(cell => cell.innerText))")
        head, *body = self.until(lambda: self.evaluate(read, f'[data-table="{table}"] table'),
                                 f"the table {table}")
        return [dict(zip(head, row)) for row in body if len(row) == len(head)]

    def until(self, condition, what):
        # Each look costs the browser a layout, which would slow what is waited for.
        return wait_until(condition, what, pause=0.1)

    def tab(self, title):
        self.locator(".tabs").getByRole("link", name=title, exact=True).click()
        self.until(lambda: self.text(".tabs [aria-current]") == title, f"the tab {title}")

    def every_tab(self):
        """Visits each, and returns {title: text}."""
        texts = {}
        for title in self.locator(".tabs a").allInnerTexts():
            self.tab(title)
            texts[title] = self.text("main")
        return texts


class Browser:
    def __init__(self):
        self._node = subprocess.Popen(["node", ROOT / "web" / "tools" / "remote.mjs"],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      encoding="utf-8")

    def call(self, target, path, args):
        print(json.dumps({"target": target, "path": path, "args": args}), file=self._node.stdin,
              flush=True)
        line = self._node.stdout.readline()
        assert line, "the browser did not start, or has died: see standard error"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return Page(self, reply["object"]) if "object" in reply else reply["value"]

    def open(self, url, **options):
        """A page in a context of its own. `page.faults()` takes its errors and stray requests."""
        return self.call(0, ["open"], [url, options])

    def close(self):
        self._node.communicate(timeout=TIMEOUT)
