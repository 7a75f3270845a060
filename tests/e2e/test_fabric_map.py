"""The map of a large simulated fabric, in Chromium."""

from support import Sonde
from support.process import run
from testbed.ibsim import Simulator, fabric_1428


def test_the_map_of_1428_hosts_follows_the_pointer(server, visit):
    with Simulator(fabric_1428()) as fabric:
        for words in (0, 10**9):
            fabric.set_counter("leaf000", 15, "PortXmitData", words)
            run([Sonde.path, "fabric", "watch", "--count", 1, "--timeout", 20,
                 "--server", server.url],
                env={**fabric.variables(), "SONDE_TOKEN": server.token}, cwd=fabric.folder).expect()
    # A past range keeps the page from being drawn again under the pointer.
    load = server.get("fabric/load")
    page = visit(f"{server.link}#page=fabric&from={load['from']}&to={load['to']}")
    page.until(lambda: "114 switches · 1,428 hosts · 2,652 links" in page.text(), "the map")
    assert "leaf000 port 15" in page.rows("links")[0]["Link"]

    def area():
        return page.until(page.locator(".fabric-area").boundingBox, "the map's place")

    def point_at(text):
        def shown():
            box = area()
            place = box["x"] + 5, box["y"] + box["height"] - 10
            page.mouse.move(*place)
            return text in "".join(page.locator(".tooltip").allInnerTexts()) and place

        return page.until(shown, text)

    page.until(lambda: page.locator(".page").getAttribute("aria-busy") == "false", "all the data")
    folded = area()["height"]
    page.mouse.click(*point_at("14 hosts on leaf000"))
    page.until(lambda: area()["height"] > folded, "the leaf's hosts")
    page.getByRole("button", name="Zoom in").click()
    assert "zoom=2" in page.url()
    page.getByRole("button", name="Fit").click()
    page.mouse.click(*point_at("node0013 port 1"))
    page.until(lambda: "leaf000 port 14" in page.text("h1"), "the link's page")
