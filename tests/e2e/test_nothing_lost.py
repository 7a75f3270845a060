"""Whatever befalls the server during a job, its totals come to equal the run folder's."""

import signal

from support import kill, wait_until
from support.mounts import filled, on_small_disk
from support.sending import PATIENT, LiveJob, assert_arrived, marks, upload
from support.server import Server
from testbed.clickhouse import ClickHouse


def test_a_server_that_is_killed_twice(sonde, server):
    with LiveJob(sonde, server.url, *PATIENT) as live:
        for _ in range(2):
            live.await_delivery()
            server.kill()
            live.go_on()
            server.start()
        live.await_delivery()
        recording = live.finish()
    assert recording.result.stderr == ""
    assert_arrived(recording, server)


def test_a_server_that_stalls_holds_up_neither_the_job_nor_its_end(sonde, server):
    with LiveJob(sonde, server.url, "--server-wait", "0.3") as live:
        live.await_delivery()
        kill([server.job.pid], signal.SIGSTOP)
        live.go_on()
        recording = live.finish()
    cause, remedy = recording.result.notices
    assert "lacks frames from 1 node: it did not take them within --server-wait" in cause
    assert remedy.endswith(f"sonde upload {recording.folder} --server {server.url}")
    server.kill()
    server.start()
    assert upload(recording, server.url)[1] > 0
    assert_arrived(recording, server)


def test_a_server_whose_disk_fills(sonde, tmp_path):
    disk = tmp_path / "disk"
    with Server(disk / "data", prefix=on_small_disk(disk, "16m")) as server:
        with LiveJob(sonde, server.url, *PATIENT) as live:
            live.await_delivery()
            with filled(server.job.pid, disk):
                def is_stalled():
                    before = marks(live.recording)
                    live.go_on(30)
                    return marks(live.recording) == before

                wait_until(is_stalled, "the server to refuse frames")
            live.await_delivery()
            recording = live.finish()
        assert_arrived(recording, server)


def test_clickhouse_going_down(sonde, tmp_path):
    with ClickHouse(tmp_path / "clickhouse") as store, \
            Server(tmp_path / "server", *store.flags) as server:
        with LiveJob(sonde, server.url, *PATIENT) as live:
            live.await_delivery()
            store.stop()
            live.go_on()
            store.start()
            live.await_delivery()
            recording = live.finish()
        assert_arrived(recording, server)


def test_a_cut_link(sonde, new_cluster, tmp_path):
    cluster = new_cluster(hosts=3)
    launcher = [*cluster.openmpi()[:-1], "node1,node2"]
    with Server(tmp_path / "server", listen=f"{cluster.address('node3')}:8740",
                prefix=cluster.on("node3")) as remote:
        with LiveJob(sonde, remote.url, *PATIENT, launcher=launcher,
                     prefix=cluster.on("node1")) as live:
            live.await_delivery()
            cluster.set_link("node3", up=False)
            live.go_on()
            cluster.set_link("node3", up=True)
            live.await_delivery()
            wait_until(lambda: set(marks(live.recording)) == {"node1", "node2"}, "both agents")
            recording = live.finish()
    assert "lacks" not in recording.result.stderr
    # The token is named for the server's user, who was root on the cluster and may not be here.
    with Server(tmp_path / "server") as server:
        assert_arrived(recording, server, "--owner", "root")


def test_a_full_run_folder_and_no_server(sonde, server, tmp_path):
    """The folder is the spool, so frames now wait in memory."""
    disk = tmp_path / "disk"
    with LiveJob(sonde, server.url, *PATIENT, "-o", disk / "run",
                 prefix=on_small_disk(disk, "1m")) as live:
        live.go_on(1)
        server.kill()
        with filled(live.job.pid, disk):
            live.go_on(75)
            server.start()
            result = live.finish().result
    (warning,) = result.notices
    assert "No space left on device" in warning
    (job,) = server.jobs()
    assert (job["state"], job["lost_frames"]) == ("finished", 0)
    assert job["metrics"]["on_node_bytes"] == 2000 * result.stdout.count(".")


def test_the_frames_of_a_killed_agent_are_sent_for_it(sonde, server):
    with LiveJob(sonde, server.url, *PATIENT) as live:
        live.await_delivery()
        server.kill()
        live.go_on()
        kill(live.recording.agents())
        server.start()
        recording = live.finish()
    assert upload(recording, server.url)[1] == 0
