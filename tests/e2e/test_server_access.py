"""Who may do what on the server, and how it treats requests that are slow, large or malformed."""

import contextlib
import http.client
import os
import pwd
import re
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import pytest
import yaml
from support import ROOT, process, run, start, wait_until
from support.server import Server
from support.wire import Node

PAGE = {"Sonde-Page": "1"}
DESCRIPTION = yaml.safe_load((ROOT / "src" / "server" / "openapi.yaml").read_text())


def routes():
    """(method, path, the operation's description)"""
    return [(method.upper(), path, operation) for path, item in DESCRIPTION["paths"].items()
            for method, operation in item.items() if method != "parameters"]


def log_in(server, **body):
    return server.client().request("POST", "login", body, PAGE)


def browser_of(server, answer):
    cookie = answer.headers["Set-Cookie"].split(";")[0]
    return server.client(headers={"Cookie": f"other=1; {cookie}"})


def test_the_description_has_every_route_and_only_those(server):
    source = "".join(path.read_text() for path in (ROOT / "src" / "server").rglob("*.c"))
    served = re.findall(r'\{"(GET|POST|PUT|DELETE)", "(/(?:api/|healthz|metrics|login)[^"]*)"',
                        source)
    assert sorted(served) == sorted((method, path) for method, path, _ in routes())
    assert yaml.safe_load(server.client().request("GET", "openapi.yaml").body) == DESCRIPTION


def test_every_route_needs_a_credential_unless_it_says_not(server):
    free = set()
    for method, path, operation in routes():
        if operation.get("security") == []:
            free.add(path.removeprefix("/api/v1/"))
            continue
        for client in server.client(), server.client("wrong"), server.client("sonde_" + "0" * 48):
            client.request(method, re.sub("{.*?}", "x", path), headers=PAGE).expect(401)
    assert free == {"/healthz", "/login", "login", "openapi.yaml", "session"}


def test_answers_fit_their_description(server):
    job = server.send(Node().sends(5), run="one").json["job"]
    checked = 0
    for method, path, operation in routes():
        content = operation["responses"].get("200", {}).get("content", {})
        if method == "GET" and "application/json" in content and "fabric" not in path:
            schema = {**content["application/json"]["schema"],
                      "components": DESCRIPTION["components"]}
            jsonschema.validate(server.get(path.format(id=job, host="n1")), schema)
            checked += 1
    assert checked >= 9


def test_users_see_and_write_only_their_own(server):
    ada, bob, agent = server.user("ada"), server.user("bob"), server.user("nodes", "agent")
    node = Node()
    place = {"scheduler": "slurm", "job": 1}
    job = ada.send(node.sends(5), **place).expect().json["job"]
    later = node.sends(70)
    assert bob.send(later, **place).expect().json["job"] != job
    bob.send(later, owner="ada", **place).expect(403)
    bob.send(later, source="node", host="n1").expect(403)
    bob.request("POST", "scheduler", {"scheduler": "slurm", "jobs": []}).expect(403)
    assert ada.get(f"jobs/{job}")["metrics"]["bytes"] == 5
    assert agent.send(later, owner="ada", **place).expect().json["job"] == job
    for other in bob, agent:
        for part in "", "/report", "/series", "/io-stream":
            other.request("GET", f"jobs/{job}{part}").expect(404)
        assert not other.jobs(user="ada") and not other.jobs(user="ada", from_=-60, to=4e9)
    assert [each["id"] for each in ada.jobs()] == [job] and len(server.jobs()) == 2


def test_nobody_raises_their_own_role(server):
    ada, bob = server.user("ada"), server.user("bob")
    for method, path, body in [("POST", "tokens", {"role": "admin"}), ("GET", "users", None),
                               ("POST", "tokens", {"user": "bob"}), ("DELETE", "users/bob", None),
                               ("PUT", "users/ada", {"role": "admin"}),
                               ("PUT", "users/bob", {"password": "12345678"}),
                               ("PUT", "settings", {"interval": 1})]:
        ada.request(method, path, body).expect(403)
    [token] = bob.get("tokens")["tokens"]
    assert "token" not in token
    ada.request("DELETE", f"tokens/{token['id']}").expect(404)
    brief = ada.post("tokens", {"seconds": 1000})
    assert server.client(brief["token"]).post("tokens", {})["expires"] == pytest.approx(
        brief["expires"], abs=1e-3)
    browser = browser_of(server, log_in(server, token=brief["token"]).expect())
    assert browser.request("POST", "tokens", {}, PAGE).json["expires"] == pytest.approx(
        brief["expires"], abs=1e-3)
    over = server.client(ada.post("tokens", {"seconds": 0.01})["token"])
    wait_until(lambda: over.request("GET", "me").status == 401, "the token to expire")


def test_the_link_logs_in_with_a_safe_cookie(server):
    path = server.link.removeprefix(server.url)
    assert "Set-Cookie" not in server.client().request("GET", path[:-1]).expect(401).headers
    answer = server.client().request("GET", path).expect(303)
    assert {"HttpOnly", "SameSite=Strict"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    browser = browser_of(server, answer)
    assert browser.get("me")["role"] == "admin"
    browser.request("PUT", "settings", {"interval": 2}).expect(403)
    browser.request("PUT", "settings", {"interval": 2}, PAGE).expect()
    assert server.send(b"").json["interval"] == 2
    browser.request("POST", "logout", headers=PAGE).expect()
    assert browser.get("session")["user"] is None
    browser.request("GET", "jobs").expect(401)


def test_passwords(server):
    server.request("PUT", "users/ada", {"password": "short"}).expect(400)
    server.put("users/ada", {"password": "first password"})
    server.client().request("POST", "login", {"token": server.token}).expect(403)
    browser = browser_of(server, log_in(server, user="ada", password="first password").expect())
    browser.request("PUT", "users/ada", {"password": "second password",
                                         "old_password": "first password"}, PAGE).expect()
    browser.request("GET", "me").expect(401)
    log_in(server, user="ada", password="second password").expect()
    log_in(server, user="ada", password="first password").expect(401)
    wait_until(lambda: log_in(server, user="ada", password="a guess").status == 429, "the limit")
    token = server.user("ada").token
    server.stop()
    stored = b"".join(path.read_bytes() for path in server.folder.iterdir())
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in ("second password", token, server.token))
    assert not any(path.stat().st_mode & 0o077
                   for path in [server.folder, *server.folder.iterdir()])


def test_a_session_ends_with_its_token(server):
    made = server.post("tokens", {"user": "ada"})
    browser = browser_of(server, log_in(server, token=made["token"]).expect())
    assert browser.get("me")["user"] == "ada"
    server.request("DELETE", f"tokens/{made['id']}").expect()
    browser.request("GET", "me").expect(401)


def test_a_stream_ends_with_its_token(server):
    made = server.post("tokens", {"user": "ada"})
    job = server.send(Node(interval=1000).sends(1), run="r", owner="ada").json["job"]
    with contextlib.closing(server.connect()) as link:
        link.request("GET", f"/api/v1/jobs/{job}/io-stream",
                     headers=server.client(made["token"]).headers)
        stream = link.getresponse()
        assert stream.status == 200
        server.request("DELETE", f"tokens/{made['id']}").expect()
        with pytest.raises(http.client.IncompleteRead):
            stream.read()


def test_a_first_role_ends_higher_tokens(server):
    higher, equal = server.user("ada", "admin"), server.user("ada")
    server.put("users/ada", {"role": "user"})
    assert [each.request("GET", "me").status for each in (higher, equal)] == [401, 200]


def test_sonde_access(server, sonde):
    def access(*words, **options):
        return sonde("access", "--data", server.folder, *words, **options)

    ada = server.client(access("token", "ada", "admin", "my laptop").expect().stdout.strip())
    assert ada.get("me")["role"] == "admin"
    access("password", "ada", stdin="\ufefffrom a pipe\r\n").expect()
    access("role", "ada", "admin").expect()
    assert log_in(server, user="ada", password="from a pipe").expect().json["role"] == "admin"
    user, token = (line.split("\t") for line in access("list").expect().stdout.splitlines())
    assert (user, token[-1]) == (["user", "ada", "admin", "password"], "my laptop")
    access("role", "ada", "user").expect()
    wait_until(lambda: ada.request("GET", "me").status == 401, "the higher token to end")
    access("remove", "ada").expect()
    assert "no user" in access("remove", "ada").expect(1).stderr
    assert "user, agent or admin" in access("token", "ada", "king").expect(2).stderr


def test_a_proxy_is_trusted_only_with_its_secret(tmp_path):
    secret = "known to the proxy alone"
    with Server(tmp_path, "--proxy-header", "X-User", env={"SONDE_PROXY_SECRET": secret}) as server:
        for wrong in {}, {"Sonde-Proxy-Secret": secret[:-1]}:
            server.client(headers={"X-User": "ada", **wrong}).request("GET", "me").expect(401)
        ada = server.client(headers={"X-User": "ada", "Sonde-Proxy-Secret": secret})
        assert ada.get("me") == {"schema": 1, "user": "ada", "role": "user"}
        ada.request("POST", "tokens", {}).expect(403)
        server.put("users/ada", {"role": "admin"})
        assert ada.get("session")["role"] == "admin"


def test_munge(tmp_path):
    key, address = tmp_path / "key", tmp_path / "munge.socket"
    key.write_bytes(os.urandom(128))
    key.chmod(0o600)
    me = pwd.getpwuid(os.getuid()).pw_name

    def holder(payload="sonde"):
        credential = run(["munge", "--socket", address, "--string", payload]).expect().stdout
        return server.client(headers={"Authorization": f"Munge {credential.strip()}"})

    with start(["/usr/sbin/munged", "--foreground", "--force", f"--socket={address}",
                f"--key-file={key}", f"--pid-file={tmp_path}/pid",
                f"--seed-file={tmp_path}/seed"]), \
            Server(tmp_path / "data", "--munge-socket", address, "--agent-user", me) as server:
        wait_until(lambda: run(["munge", "--socket", address, "-n"]).status == 0, "munged")
        once = holder()
        assert once.get("me") == {"schema": 1, "user": me, "role": "agent"}
        assert "Replayed" in once.request("GET", "me").expect(401).json["error"]
        holder("for Slurm").request("GET", "me").expect(401)
        holder().send(Node().sends(1), run="r", owner="ada").expect()
        server.request("GET", "me", headers={"Authorization": "Munge MUNGE:AAAA:"}).expect(401)


def connect(server):
    place = urlsplit(server.url)
    return socket.create_connection((place.hostname, place.port), process.TIMEOUT)


def first_line(link):
    """Empty if the server hung up."""
    with contextlib.suppress(ConnectionError):
        return link.recv(4096).split(b"\r\n")[0]
    return b""


def test_tls(tmp_path):
    certificate, key = tmp_path / "site.pem", tmp_path / "key.pem"
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
         "-out", certificate, "-keyout", key]).expect()
    with Server(tmp_path / "data", "--tls-certificate", certificate, "--tls-key", key,
                tls=ssl.create_default_context(cafile=certificate)) as server:
        assert server.link.startswith("https://127.0.0.1:")
        assert log_in(server, token=server.token).headers["Set-Cookie"].endswith("; Secure")
        with connect(server) as plain:
            plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            assert not first_line(plain).startswith(b"HTTP")
        node = Node()
        assert server.send(b"".join(map(node.sends, range(3000))), run="r").json["stored"] == 3000


def test_wrong_requests_are_explained(server):
    for path, words in [("jobs?limit=0", "limit"), ("jobs?offset=1.5", "whole"),
                        ("jobs?sort=nothing", "nothing"), ("jobs?state=odd", "finished or"),
                        ("jobs?from=5&to=4", "later"), ("jobs?from=nan", "number"),
                        (f"jobs?q={'a+' * 129}", "256 bytes"), ("nodes?sort=now.cpu", "sorted"),
                        ("jobs?q", "malformed"), ("jobs/%00", "zero")]:
        assert words in server.request("GET", path).expect(400).json["error"]
    record = {"id": "1", "user": "ada", "started": 5, "state": "running"}
    for path, body, words in [
            ("tokens", b'{"a":' * 65 + b"1" + b"}" * 65, "limit of 64"),
            ("tokens", b'{"a":' * 63 + b"[1]" + b"}" * 62 + b', "user": 5}', "string"),
            ("tokens", b"{,", "not valid JSON, at byte 2"), ("tokens", b"[]", "object"),
            ("tokens", {"user": "a\nb"}, "name"), ("tokens", {"user": 5}, "string"),
            ("frames", b"x", "Sonde-Run"), ("scheduler", {"jobs": []}, "scheduler"),
            ("scheduler", {"scheduler": "s", "jobs": [record, 5]}, "jobs[1]"),
            ("scheduler", {"scheduler": "s", "jobs": [{**record, "hosts": "n[1-"}]}, "jobs[0]")]:
        assert words in server.request("POST", path, body).expect(400).json["error"]
    server.request("POST", "tokens", b" " * 70000).expect(413)
    server.request("GET", "nothing").expect(404)
    server.request("PUT", "jobs").expect(405)
    assert not server.jobs() and server.request("HEAD", "jobs").expect().body == b""


def test_oversized_and_malformed_requests_get_an_answer_at_once(tmp_path):
    with Server(tmp_path, "--request-timeout", "1h") as server:
        post = b"POST /api/v1/frames HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
        for text, status in [(post % 99999999, 413), (post % -1, 400),
                             (b"GET / HTTP/1.1\r\nLong: " + b"x" * 16400, 400),
                             (b"\x16\x03\x01 nonsense\r\n\r\n", 400)]:
            with connect(server) as link:
                link.sendall(text)
                assert first_line(link).split()[1] == b"%d" % status


def test_slow_requests_are_cut_off(tmp_path):
    with Server(tmp_path, "--request-timeout", "0.3") as server, connect(server) as silent, \
            connect(server) as dripping:
        def drip():
            with contextlib.suppress(ConnectionError):
                dripping.sendall(b"x")
                return False
            return True

        dripping.sendall(b"POST /api/v1/frames HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n")
        wait_until(drip, "the server to hang up")
        assert first_line(silent) == b""


def test_strangers_cannot_take_all_connections_or_memory(tmp_path):
    few_files = ["prlimit", "--nofile=256"]
    with Server(tmp_path, "--request-timeout", "1h", prefix=few_files) as server, \
            contextlib.ExitStack() as stack:
        known = server.connect()
        stack.callback(known.close)

        def ask_again():
            known.request("GET", "/api/v1/me", headers=server.headers)
            assert b"admin" in known.getresponse().read()

        ask_again()
        links = [stack.enter_context(connect(server)) for _ in range(400)]
        assert first_line(links[0]) == b""
        for link in links[-12:]:
            with contextlib.suppress(ConnectionError):
                link.sendall(b"POST /api/v1/frames HTTP/1.1\r\nContent-Length: 60000000\r\n\r\n" +
                             bytes(50_000_000))
        assert server.send(Node().sends(1), run="r").expect().json["stored"] == 1
        ask_again()
        status = Path(f"/proc/{server.job.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 450_000
