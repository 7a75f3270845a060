"""`sonde run --server` and `sonde upload`: credentials, labels, and servers that misbehave."""

import itertools
import shlex
import shutil
import ssl

import pytest
from support import BUILD, kill, run, start, wait_until
from support.mounts import namespace_command
from support.sending import (PATIENT, TOKEN, LiveJob, assert_arrived, marks, mock_server, receipt,
                             upload)
from support.server import ADMIN_TOKEN, Server, split_frames


def send(sonde, url, *flags, command=("true",), env=TOKEN, **options):
    return sonde.record(command, "-q", "--server", url, *PATIENT, *flags, env=env, **options)


def test_a_job_shows_while_it_runs_and_takes_its_interval_from_the_server(sonde, server):
    server.put("settings", {"interval": 1})
    with LiveJob(sonde, server.url, *PATIENT, "--interval", "3000") as live:
        # With its own interval, the job's traffic would not show before its end.
        (job,) = wait_until(lambda: [job for job in server.jobs() if job["metrics"]["bytes"]],
                            "the job's traffic")
        assert (job["state"], job["ranks"], job["name"]) == ("running", 2, "run1")
        recording = live.finish()
    assert recording.result.stderr == ""
    assert_arrived(recording, server)
    assert [path.suffix for path in recording.folder.iterdir()] == [".sonde"]


def test_the_token_is_in_no_frame(sonde):
    secret = "a-token-to-look-for"
    with mock_server(lambda body: (200, receipt(body))) as (url, requests):
        recording = send(sonde, url, command=["sh", "-c", "sleep 0.1", secret],
                         env={"SONDE_TOKEN": secret})
    assert {headers["Authorization"] for _, headers, _ in requests} == {f"Bearer {secret}"}
    packed = b"".join(frame[48:] for frame in split_frames(recording.files[0].read_bytes()))
    contents = run(["zstd", "-d"], stdin=packed).expect().stdout
    assert url in contents and secret not in contents


def test_a_password_in_the_url_is_refused_unseen(sonde):
    result = sonde("run", "--server", "http://ada:hush@127.0.0.1:1", "--", "true").expect(2)
    assert "SONDE_TOKEN" in result.stderr and "hush" not in result.stderr
    assert "is not a URL" in sonde("upload", ".", "--server", "127.0.0.1:1").expect(2).stderr
    assert "--server URL" in sonde("agent").expect(2).stderr


def test_the_environment_names_the_job(sonde, server):
    slurm = {"SLURM_JOB_ID": "7", "SLURM_CLUSTER_NAME": "a", "SLURM_JOB_NAME": "é/\r\nX: " * 80}
    for job in [slurm, slurm, {**slurm, "SLURM_RESTART_COUNT": "1"},
                {**slurm, "SLURM_CLUSTER_NAME": "b"}, {"PBS_JOBID": "7[4].pbs"}, {}]:
        assert send(sonde, server.url, env={**TOKEN, **job}).result.stderr == ""
    jobs = server.jobs()
    assert sorted((job["scheduler"] or "", job["job_id"] or "") for job in jobs) == [
        ("", ""), ("pbs", "7[4].pbs"), *[("slurm", "7")] * 3]
    assert sum(job["name"].startswith("é/") for job in jobs) == 3


def test_upload_counts_each_frame_once_and_for_the_right_user(sonde, server):
    recording = sonde.record(["sleep", "0.3"], "--interval", "0.05", env={"PBS_JOBID": "9.pbs"})
    ada = {"SONDE_TOKEN": server.user("ada").token}
    job, new = upload(recording, server.url, env=ada)
    assert new == len(split_frames(recording.files[0].read_bytes()))
    moved = sonde.open(shutil.move(recording.folder, sonde.directory / "moved"))
    assert upload(moved, server.url, "--owner", "ada") == (job, 0)
    refused = sonde("upload", moved.folder, "--server", server.url, "--owner", "bob", env=ada)
    assert "refused the credential" in refused.expect(1).stderr
    assert [(job["user"], job["job_id"]) for job in server.jobs()] == [("ada", "9.pbs")]


def test_upload_of_many_nodes_with_damage(sonde, server):
    folder = sonde.directory / "made"
    run([BUILD / "tools" / "sonde-synth", "--ranks", "512", folder]).expect()
    recording = sonde.open(folder)
    with open(recording.files[0], "ab") as file:
        file.write(b"junk" * 20)
    result = sonde("upload", folder, "--server", server.url, env=TOKEN).expect()
    assert "skipped bytes" in result.stderr
    assert server.get(f"jobs/{result.stdout.strip()}/report")["mpi"] == recording.report["mpi"]
    assert "holds no recording" in sonde("upload", ".", "--server", server.url).expect(1).stderr


def test_a_refused_credential_is_said_with_the_command_that_mends_it(sonde, server):
    (sonde.directory / "my token").write_text("wrong\n")
    recording = send(sonde, server.url, "--token-file", "my token", "--server-wait", "20",
                     command=["sh", "-c", "exit 3"], env={}, status=3)
    cause, remedy = recording.result.notices
    assert "refused the credential with status 401" in cause
    assert not server.jobs()
    (sonde.directory / "my token").write_text(f"\n{ADMIN_TOKEN}\r\n")
    sonde(*shlex.split(remedy.partition("with: sonde ")[2])).expect()
    assert [job["state"] for job in server.jobs()] == ["finished"]
    assert marks(recording) == {}
    kill(recording.agents())


def test_tls_needs_a_certificate_that_is_trusted(sonde, tmp_path):
    sonde.execute(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                   "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test", "-addext",
                   "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "ca"]).expect()
    with Server(tmp_path / "server", "--tls-certificate", tmp_path / "ca", "--tls-key",
                tmp_path / "key", tls=ssl.create_default_context(cafile=tmp_path / "ca")) as server:
        doubted = send(sonde, server.url)
        assert "--server-ca" in doubted.result.notices[0]
        kill(doubted.agents())
        assert not server.jobs()
        assert send(sonde, server.url, "--server-ca", "ca").result.stderr == ""
        assert [job["state"] for job in server.jobs()] == ["finished"]


def test_munge_needs_no_token(sonde, tmp_path_factory):
    folder = tmp_path_factory.mktemp("m")
    (folder / "key").write_bytes(bytes(range(64)))
    (folder / "key").chmod(0o600)
    options = [f"--{name}-file={folder / name}" for name in ("key", "pid", "seed")]
    flags = ["--munge-socket", folder / "s"]
    with start(["/usr/sbin/munged", "-F", "--force", f"--socket={folder}/s", *options]):
        wait_until((folder / "s").exists, "munged")
        with Server(folder / "server", *flags) as server:
            recording = send(sonde, server.url, *flags, env={})
            assert recording.result.stderr == ""
            user = recording.report["run"]["facts"]["user"]
            assert [job["user"] for job in server.jobs()] == [user]
    result = sonde("upload", recording.folder, "--server", server.url, *flags).expect(1)
    assert "SONDE_TOKEN is not set, and MUNGE failed" in result.stderr


def test_a_node_without_libcurl_records_all_the_same(sonde):
    for program in "bin/sonde", "libexec/sonde/sonde-agent":
        needs = run(["readelf", "-d", BUILD / program]).expect().stdout
        assert "curl" not in needs and "munge" not in needs
    hide = ("for f in $(/sbin/ldconfig -p | sed -n '/libcurl/s/.*=> //p'); "
            'do mount --bind /dev/null "$f"; done; exec "$@"')
    with mock_server(lambda body: (200, receipt(body))) as (url, requests):
        result = sonde.execute([*namespace_command(), "sh", "-c", hide, "sh", sonde.path, "run",
                                "-o", "run", "--server", url, *PATIENT, "--", "true"], env=TOKEN)
        for command in ["agent", "--spool", "spool"], ["scheduler", "watch", "pbs"]:
            refused = sonde.execute([*namespace_command(), "sh", "-c", hide, "sh", sonde.path,
                                     *command, "--server", url], env=TOKEN)
            assert "sending needs libcurl" in refused.expect(1).stderr
    recording = sonde.open(sonde.directory / "run")
    kill(recording.agents())
    assert "sending needs libcurl" in result.expect().notices[0]
    assert recording.report["complete"] and not requests


@pytest.mark.parametrize("answer, cause", [
    (lambda body: (200, [b"<html>Please log in</html>"]), "does not look like a Sonde server"),
    (lambda body: (200, {"schema": 1, "stored": 0}), "does not account for the frames"),
    (lambda body: (200, itertools.repeat(bytes(1 << 16))), "over 1 MiB"),
    (lambda body: (307, [], ("Location", "/elsewhere")), "status 307"),
    (lambda body: (400, {"schema": 1, "error": "\x1b[2J" + "no " * 9999}), r"400: \x1b[2Jno no"),
], ids=["page", "miscount", "endless", "redirect", "escapes"])
def test_only_a_receipt_counts(sonde, answer, cause):
    with mock_server(answer) as (url, requests):
        recording = send(sonde, url)
        kill(recording.agents())
    assert cause in recording.result.notices[0] and len(recording.result.stderr) < 1000
    assert list(marks(recording).values()) == [0]
    assert {path for path, _, _ in requests} == {"/api/v1/frames"}


def test_a_server_cannot_make_sampling_load_the_node(sonde):
    with mock_server(lambda body: (200, receipt(body, interval=1e-9))) as (url, requests):
        job, recording = sonde.start(["sh", "-c", "until [ -e stop ]; do sleep 0.1; done"],
                                     "--server", url, "--interval", "3000", env=TOKEN)
        with job:
            wait_until(lambda: len(requests) >= 8, "samples")
            (sonde.directory / "stop").touch()
            job.wait().expect()
    report = recording.report
    frames = len(split_frames(recording.files[0].read_bytes()))
    assert frames <= 10 + 20 * report["run"]["seconds"]


def test_requests_are_halved_for_a_proxy_and_bypass_the_environments(sonde):
    recording = sonde.record(["sleep", "0.3"], "--interval", "0.02")

    def limited(body):
        return (413, []) if len(split_frames(body)) > 2 else (200, receipt(body))

    with mock_server(limited) as (url, requests), mock_server(limited) as (proxy, proxied):
        upload(recording, url, env={**TOKEN, "http_proxy": proxy, "no_proxy": None})
    taken = b"".join(body for _, _, body in requests if len(split_frames(body)) <= 2)
    assert taken == recording.files[0].read_bytes() and not proxied


def test_a_command_that_is_not_found_leaves_no_folder(sonde):
    with mock_server(lambda body: (503, [])) as (url, _):
        recording = send(sonde, url, "--server-wait", "0", command=["./missing"], status=127)
    assert not recording.folder.exists()
