"""The server's pages in Chromium, against a real server.

A test names `server` before `visit`, so that its live pages close before the server stops.
"""

import re
import shutil
import time
from types import SimpleNamespace

import pytest
from support import OPENMPI
from support.pages import drag, figures, state
from support.server import Server, not_me
from support.site import SYNTHETIC_START, live_job, synthetic, writer

MARKUP = "<img src=x onerror=alert(1)>"
SCHEDULED = 30


@pytest.fixture(scope="module")
def site(new_sonde):
    """Ada's made-up solver of 2023 and LAMMPS, two writers, and jobs that only Slurm tells of."""
    sonde = new_sonde()
    shutil.copy("/usr/share/lammps/examples/melt/in.melt", sonde.directory)
    melt = sonde.record(OPENMPI.launch(2, "lmp", "-in", "in.melt", "-log", "none"))
    recordings = {
        ("ada", "melt"): melt,
        ("ada", "solver"): synthetic(sonde, "--ranks", "64", "--per-node", "16",
                                     "--late-rank", "21"),
        ("ada", "light"): writer(sonde, {"light": 2 * 10**6}),
        ("grace", "heavy"): writer(sonde, {"heavy": 6 * 10**6})}
    with Server(sonde.directory / "server") as server:
        ids = {name: server.upload(recording.folder, owner=owner, name=name)
               for (owner, name), recording in recordings.items()}
        server.post("scheduler", {"scheduler": "slurm", "jobs": [
            {"id": f"90_{i}", "user": "alan", "name": "sweep", "hosts": f"b{i}", "queue": "batch",
             "started": SYNTHETIC_START - 9000 + i, "ended": SYNTHETIC_START - 8000,
             "state": "finished"} for i in range(SCHEDULED)]})
        yield SimpleNamespace(server=server, sonde=sonde, lammps=melt, **ids)


def log_in(visit, client, place="", **options):
    page = visit(f"{client.url}/#with=token&{place}", **options)
    page.locator('input[name="token"]').fill(client.token)
    page.keyboard.press("Enter")
    settle(page)
    return page


def settle(page):
    page.locator('.page[aria-busy="false"]').waitFor()


def until_column(page, table, heading, expected):
    """Waits until the first lines of a column's cells are these."""
    def shown():
        return page.locator(f'.page[aria-busy="false"] [data-table="{table}"]').count() and [
            row.get(heading, "").split("\n")[0] for row in page.rows(table)] == expected

    page.until(shown, f"{heading} in {table} to be {expected}")


def press(page, name, role="button"):
    page.getByRole(role, name=name, exact=True).first().click()


def expect_refusal(page, status):
    """Chromium logs each refused request."""
    faults = page.until(page.faults, "the refusal to be logged")
    assert all(f"status of {status}" in fault for fault in faults)


def test_the_files_need_no_credential_and_forbid_anything_foreign(site):
    stranger = site.server.client()
    policy = stranger.request("GET", "/").expect().headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    tag = stranger.request("GET", "/app.js").expect().headers["ETag"]
    assert stranger.request("GET", "/app.js", headers={"If-None-Match": tag}).status == 304
    stranger.request("GET", "/app.css", headers={"If-None-Match": tag}).expect()
    stranger.request("GET", "/elsewhere").expect(404)


def test_jobs_are_paged_sorted_and_searched(visit, site):
    page = visit(site.server.link)
    page.getByText(f"1 to 25 of {SCHEDULED + 4}").waitFor()
    press(page, "Next")
    page.getByText(f"26 to {SCHEDULED + 4} of").waitFor()

    for heading, first in (("CPU cores", "solver"), ("I/O", "heavy"), ("Memory", "solver"),
                           ("Started (UTC)", "heavy"), ("Off node", "solver")):
        page.locator("th").getByRole("button", name=heading, exact=True).press("Enter")
        page.until(lambda: page.text("th[aria-sort]") == heading, "the order")
        settle(page)
        assert page.rows("jobs")[0]["Job"] == first
    solver = page.rows("jobs")[0]
    assert [solver[key] for key in ("Ranks", "Sent", "On node", "Off node", "RMA", "GPU")] == [
        "64", "1.26 GB", "839 MB", "419 MB", "0 B", "–"]

    page.keyboard.press("/")
    page.keyboard.type("ada in.melt")
    until_column(page, "jobs", "Job", ["melt"])
    page.getByText("Columns", exact=True).click()
    page.locator('[data-key="columns messages"]').check()
    page.reload()
    messages = sum(count for _, count in site.lammps.matrix.values())
    until_column(page, "jobs", "Messages", [f"{messages:,}"])
    assert page.locator("input.search").inputValue() == "ada in.melt"


def test_a_past_range_is_typed_and_stepped(visit, site):
    page = log_in(visit, site.server)
    page.getByText("Choose times").click()
    page.getByLabel("From (UTC)").fill("2023-11-14 22:13:22")
    page.getByLabel("To (UTC)").fill("2023-11-31")
    page.keyboard.press("Enter")
    assert "Write a time as" in page.text(".panel")
    page.getByLabel("To (UTC)").fill("2023-11-14 22:13:27")
    page.keyboard.press("Enter")
    until_column(page, "jobs", "Sent", ["629 MB"])
    assert page.text(".liveness") == "Past"

    press(page, "Nodes", "link")
    until_column(page, "nodes", "Sent", ["31.5 MB/s"] * 4)
    press(page, "node00002", "link")
    until_column(page, "jobs", "Job", ["solver"])
    page.locator('[data-counter="bytes"] .u-over').hover()
    assert "31.5 MB/s" in page.text(".tooltip")
    press(page, "Earlier")
    page.until(lambda: state(page)["to"] == str(SYNTHETIC_START + 2), "the earlier range")


def test_a_job_down_to_a_rank_and_a_part_of_it(visit, site):
    page = log_in(visit, site.server, f"page=job&job={site.solver}")
    assert figures(page, ".page")["Sent by MPI"] == "1.26 GB"
    assert "Not measured: File I/O, GPU use." in page.text(".page")
    page.locator('[data-table="job-nodes"]').getByRole("link", name="Ranks").nth(1).click()
    page.locator('[data-table="ranks"]').getByRole("link", name="21", exact=True).click()
    page.getByText("Time of rank 21").waitFor()
    assert "9.00 s" in page.text(".split")

    press(page, "Counters", "link")
    drag(page, "CPU over time", 0.2, 0.7, "Reset")
    chosen = float(state(page)["to"]) - float(state(page)["from"])
    assert chosen == pytest.approx(5.15, abs=0.1)
    press(page, "Report", "link")
    page.getByRole("button", name="Analyse the whole run").waitFor()
    settle(page)
    assert figures(page)["Elapsed"] == "6.00 s"  # the whole intervals that the range touches
    press(page, "Analyse the whole run")
    page.getByText("10.0 s", exact=True).first().waitFor()


def test_a_real_jobs_report_is_the_run_folders(visit, site):
    page = log_in(visit, site.server.user("ada"), f"page=job&job={site.melt}&view=report")
    assert page.text(".verdict h2") == site.lammps.report["verdict"]["headline"]
    assert not re.search(r"NaN|undefined|Infinity", "".join(page.every_tab().values()))
    page.tab("Time")
    shown = {row["Call"]: row["Calls"] for row in page.rows("calls")}
    assert len(shown) >= 8 and shown == {name: f"{site.lammps.counts[name]:,}" for name in shown}

    page.goto(f"{site.server.url}/#page=job&job={site.heavy}")
    page.getByText("You have no job with that id.").waitFor()
    expect_refusal(page, 404)


def test_a_rank_outside_a_large_jobs_sample(server, visit, sonde):
    large = synthetic(sonde, "--ranks", "2048", "--seconds", "1")
    rank = min(set(range(2048)) - {row["rank"] for row in large.report["by_rank"]})
    page = log_in(visit, server, f"page=job&job={server.upload(large.folder)}&view=report"
                                 f"&tab=nodes-and-ranks&rank={rank}")
    page.getByText(f"Time of rank {rank}").waitFor()


def test_a_jobs_io_against_its_neighbours(visit, site):
    page = log_in(visit, site.server.user("ada"), f"page=job&job={site.light}")
    press(page, "Compare its I/O with other jobs", "link")
    page.getByText("light against its neighbours").waitFor()
    page.getByLabel("Range of time").selectOption("3600")
    page.until(lambda: re.search(r"It moved 2\.0\d MB of the 8\.\d\d MB", page.text()), "the hour")
    assert [(row["Job"], row["Written"]) for row in page.rows("io-jobs")][:2] == [
        ("light", "2.00 MB"), ("Other users' jobs", "6.00 MB")]
    assert "heavy" not in page.text()
    mount = page.rows("file-systems")[0]["Mount point"]
    press(page, mount, "link")
    page.getByText(f"Jobs on {mount}, the heaviest first").waitFor()


def test_every_page_in_the_dark_on_a_phone_with_a_mangled_address(visit, site):
    page = log_in(visit, site.server, colorScheme="dark", viewport={"width": 390, "height": 800})
    assert page.evaluate("() => getComputedStyle(document.body).backgroundColor") == \
        "rgb(15, 19, 26)"
    unrecorded = site.server.jobs(q="90_7")[0]["id"]
    for place, text in (("page=jobs", "solver"), ("page=nodes", "node00003"), ("page=io", "heavy"),
                        ("page=alerts", "No alerts"), ("page=settings", "Make a token"),
                        ("page=node&host=b7", "not measured"), ("page=x", "no such page"),
                        (f"page=job&job={unrecorded}", "2023-11-14 19:43:27"),
                        (f"page=job&job={unrecorded}&view=report", "has no report")):
        page.goto(f"{site.server.url}/#{place}&last=x&from=9&limit=-1&columns=cpu+x&offset=z")
        page.locator('.page[aria-busy="false"]', hasText=text).waitFor()
        assert not re.search(r"NaN|undefined|\bnull\b", page.text())
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 390, place


def test_a_live_job_its_alert_and_an_outage(visit, sonde):
    with Server(sonde.directory / "server", "--alert", "memory>1:0") as server:
        page = log_in(visit, server, "columns=written_bytes")
        assert "No jobs yet" in page.text()
        page.locator("input.search").fill("pyth")
        with live_job(sonde, server) as job:
            until_column(page, "jobs", "State", ["Running"])
            (sonde.directory / "go").touch()
            until_column(page, "jobs", "Written", ["5.00 MB"])
            page.keyboard.type("on")
            page.until(lambda: state(page)["q"] == "python", "typing to outlast the updates")

            press(page, "Alerts", "link")
            until_column(page, "alerts", "State", ["Firing"])
            press(page, "The job", "link")
            page.getByText("The whole job so far").waitFor()
            assert state(page)["job"] == job
        page.getByText("The whole job", exact=True).waitFor()
        assert not page.faults()

        press(page, "Jobs", "link")
        until_column(page, "jobs", "State", ["Finished"])
        server.stop()
        page.getByText("The server does not answer.").waitFor()
        assert page.rows("jobs")[0]["I/O"] == "5.00 MB"
        server.start()
        page.getByText("Live", exact=True).waitFor()
        page.close()
        assert all(fault.startswith("Failed to load resource") for fault in page.faults())


def test_settings_and_logging_in_with_a_password(server, visit):
    ada = not_me("ada")
    page = log_in(visit, server, "page=settings")
    page.evaluate("() => { window.confirm = () => true }")
    page.getByLabel("Seconds between samples").fill("2.5")
    press(page, "Save")
    page.getByText("Agents sample every 2.5 s.").waitFor()
    assert server.get("settings")["interval"] == 2.5

    page.getByLabel("Login name").fill(ada)
    page.getByLabel("Password", exact=True).fill("correct horse")
    press(page, "Add or change")
    until_column(page, "users", "User", [ada])
    server.put(f"users/{ada}", {"role": "agent"})
    page.getByLabel("Login name").fill(ada)
    press(page, "Add or change")
    until_column(page, "users", "Role", ["agent"])

    page.getByLabel("Label").fill(MARKUP)
    page.getByLabel("For user").fill(ada)
    press(page, "Make a token")
    holder = server.client(page.text(".secret"))
    assert (holder.get("me")["user"], page.rows("tokens")[0]["Label"]) == (ada, MARKUP)
    press(page, "Revoke")
    until_column(page, "tokens", "Label", [])
    holder.request("GET", "me").expect(401)

    press(page, "Log out")
    page.getByRole("heading", name="Log in").waitFor()
    page.getByLabel("User").fill(ada)
    page.locator('input[name="password"]').fill("wrong horse")
    page.keyboard.press("Enter")
    page.locator(".problem").waitFor()
    expect_refusal(page, 401)
    page.locator('input[name="password"]').fill("correct horse")
    page.keyboard.press("Enter")
    page.getByRole("heading", name="Your jobs").first().waitFor()
    settle(page)

    server.request("DELETE", f"users/{ada}").expect()
    page.getByText("Your session has ended.").waitFor()
    expect_refusal(page, 401)


def test_names_stay_text(server, visit, sonde):
    host = "\"/?#&%" + MARKUP.replace(" ", "_")
    folder = writer(sonde, {"file": 1000}).folder
    server.upload(folder, name=MARKUP, scheduler="pbs", job=MARKUP)
    for file in folder.glob("*.sonde"):
        server.send(file.read_bytes(), source="node", host=host).expect()
    server.post("scheduler", {"scheduler": "slurm", "jobs": [
        {"id": "1", "user": "ada", "name": MARKUP, "queue": MARKUP, "started": int(time.time()),
         "state": "running", MARKUP: [{MARKUP: MARKUP}]}]})

    page = log_in(visit, server)
    for row in (0, 1):
        until_column(page, "jobs", "Job", [MARKUP] * 2)
        page.locator("tbody a").nth(row).click()
        page.getByRole("heading", name=MARKUP, level=1).waitFor()
        assert MARKUP in page.title() and page.locator("img").count() == 0
        page.goBack()
    press(page, "I/O", "link")
    until_column(page, "io-jobs", "Job", [f"{MARKUP} ({MARKUP})"])
    press(page, "Nodes", "link")
    press(page, host, "link")
    page.locator('[data-counter="node_memory"] canvas').waitFor()
    assert page.text("h1") == host and page.locator("img").count() == 0
