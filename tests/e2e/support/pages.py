"""Writes report pages, and reads their data back."""

import json
import re
from urllib.parse import parse_qs, urlparse


def write_page(sonde, *arguments):
    """Runs `sonde ARGUMENTS --format html`, and returns the file."""
    path = sonde.new_folder().with_suffix(".html")
    sonde(*arguments, "--format", "html", "-o", path).expect()
    return path


def page_url(recording, *options):
    return write_page(recording.sonde, "report", recording.folder, *options).as_uri()


def page_data(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(re.search(r'id="sonde-data">(.*?)</script>', text)[1])


def state(page):
    """What the page keeps in its address."""
    return {key: value for key, [value] in parse_qs(urlparse(page.url()).fragment).items()}


def figures(page, within="main"):
    """The large numbers, as {label: text}."""
    return dict(page.locator(f"{within} .figures > div").evaluateAll(
        "all => all.map(one => ['dt', 'b'].map(tag => one.querySelector(tag).innerText))"))


def drag(page, chart, start, end, undo="Whole run"):
    """Brushes a chart over time, between two fractions of its width, until `undo` is offered."""
    area = page.locator(f'[aria-label="{chart}"] .u-over').first()
    area.scrollIntoViewIfNeeded()
    box = area.boundingBox()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y, steps=3)
    page.mouse.up()
    page.getByRole("button", name=undo).waitFor()
