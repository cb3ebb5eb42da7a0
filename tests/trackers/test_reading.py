"""Reading GitHub through the real gh, and Linear, when they answer well and badly."""

import asyncio
import json
import ssl
import sys
import threading
import time

import pytest

from callboard.errors import Refusal
from callboard.trackers import linear as linear_client
from support.calls import refused, token_of
from support.programs import write_script
from support.repos import Repo, ScriptedAgent
from support.trackers import LINEAR_KEY, Linear

pytestmark = pytest.mark.slow


def caller(board, verb, key):
    board.json("up")
    rpc = board.rpc()
    return lambda **params: rpc.call(verb, **{"cwd": str(board.project), "env": board.env} | params)[key]


def test_each_repository_comes_as_it_answers_and_is_read_once_for_all(board, github):
    app = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
    # Its HEAD is unborn.
    github.host(Repo.create(board.root / "web"), "acme/web")
    board.json("projects", "add", "both", board.project, board.root / "web")
    for number in range(7):
        app.pull(f"\x1b[2J$(touch x) {number}", f"odd/$`'{number}", "FAILURE")
    app.run("CI", "main", "timed_out")
    answer = threading.Event()
    github.faults["Pulls"] = lambda body: body["variables"]["name"] == "web" and not answer.wait(60)

    listed, watcher, params = (
        caller(board, "prs/list", "repositories"),
        board.rpc(),
        {"all": True, "env": board.env},
    )
    watcher.call("prs/list", cached=True, watch=True, **params)
    assert not github.calls
    windows = [board.rpc(), board.rpc()]
    for window in windows:
        window.request("prs/list", **params)
    while not listed(cached=True)[0]["pullRequests"]:
        assert watcher.message()["method"] == "trackers/changed"
    assert listed(cached=True)[1]["freshness"]["reading"]
    answer.set()
    for window in windows:
        first, second = window.result()["repositories"]
        assert [pull["number"] for pull in first["pullRequests"]] == [7, 6, 5, 4, 3, 2, 1]
        assert (second["name"], second["freshness"]["problem"]) == ("acme/web", None)
    printed = board.run("prs", "list").stdout
    assert all(each in printed for each in ("Failing", "$(touch x) 6", "Timed out", "No open pull requests."))
    assert "\x1b" not in printed
    assert github.calls == {"Pulls": 3, "runs": 2, "stacks": 1}
    assert board.refusal("prs", "undo", "1")["code"] == "ambiguous_repository"


def test_sessions_that_follow_their_pull_requests_add_no_reading_within_the_minute(board, github):
    app = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
    listed = caller(board, "prs/list", "repositories")
    agents = [ScriptedAgent(board, board.project, worktree=branch) for branch in ("one", "two")]
    for branch in ("one", "two"):
        app.pull("Title", branch, "PENDING")
    began = time.monotonic()
    assert [pull["sessions"] for pull in listed()[0]["pullRequests"]] == [[agents[1].id], [agents[0].id]]
    for agent in agents:
        with agent.turn():
            pass
    # It joins any reading that is under way.
    listed()
    assert github.calls["Pulls"] <= 1 + (time.monotonic() - began) // 60


def test_an_agent_has_no_say_in_which_gh_reads_for_everyone(board, github):
    app = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
    ticket, pull = app.issue("Greet"), app.pull("Title", "branch")
    write_script(board.root / "own" / "gh", f"touch {board.root / 'ran'}")
    own = board.env | {"PATH": f"{board.root / 'own'}:{board.env['PATH']}"}
    given, client = {"cwd": str(board.project), "env": own}, caller(board, "start", "session")

    def as_the_agent(row):
        agent = board.rpc()
        agent.call("initialize", token=token_of(row))
        return agent

    parent = as_the_agent(client(args=["cat"]))
    assert parent.call("tickets/list", **given)["sources"][0]["tickets"][0]["title"] == "Greet"
    assert parent.call("tickets/show", ticket=str(ticket), **given)["ticket"]["title"] == "Greet"
    # Nor by way of the environment that it gives a child.
    child = as_the_agent(parent.call("start", args=["cat"], **given)["session"])
    assert child.call("prs/list", **given)["repositories"][0]["pullRequests"][0]["number"] == pull
    assert (
        refused(child, "prs/fix", pullRequest=str(pull), harness="claude", **given).code == "nothing_to_fix"
    )
    assert not (board.root / "ran").exists()


def test_every_failure_is_named_and_what_was_read_stays(board, github):
    listed = caller(board, "prs/list", "repositories")

    def problem():
        return listed(refresh=True)[0]["freshness"]["problem"]

    assert problem()["code"] == "no_repository"
    clone = Repo.create(board.project, {"a": "a"})
    assert problem()["code"] == "no_remote"
    clone.git("remote", "add", "mirror", "https://ada:hunter2@git.invalid/acme/app.git")
    assert problem()["code"] == "not_github"
    assert "hunter2" not in problem()["message"]
    app = github.host(clone, "acme/app")
    clone.git("checkout", "--quiet", "--detach")
    for number in range(6):
        app.pull("Title", f"branch-{number}")
    assert problem() is None

    def expect(code):
        (repository,) = listed(refresh=True)
        assert (repository["freshness"]["problem"]["code"], repository["freshness"]["stale"]) == (code, True)
        assert sorted(pull["number"] for pull in repository["pullRequests"]) == [1, 2, 3, 4, 5, 6]

    def with_a_hole(body):
        reply = github.graphql("Pulls", body["variables"])
        reply["data"]["repository"]["open"]["nodes"][0] = None
        return 200, reply | {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]}

    gone = {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": "No such repository"}]}
    for fault, code in (
        ("hang up", "offline"),
        ((502, b"<html>", {"Content-Type": "text/html"}), "tracker_failed"),
        ((401, {"message": "Bad credentials"}), "bad_login"),
        ((200, b"<html>", {"Content-Type": "text/html"}), "bad_reply"),
        ((200, gone), "not_found"),
        (with_a_hole, "partial"),
        (lambda body: body["variables"]["after"] and (502, {}), "partial"),
    ):
        github.faults["Pulls"] = fault
        expect(code)
    github.faults.clear()
    for file, code in ((github.hosts, "signed_out"), (github.program, "no_gh")):
        aside = file.rename(file.with_name("aside"))
        expect(code)
        aside.rename(file)
        # Neither cost a request, so whoever has mended it doesn't wait for the minute.
        assert listed()[0]["freshness"]["problem"] is None

    used_up = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 600}
    github.faults["Pulls"] = (200, {"errors": [{"type": "RATE_LIMITED", "message": "Exceeded"}]}, used_up)
    github.faults["runs"] = (403, {"message": "A secondary rate limit"}, {"Retry-After": 600})
    expect("rate_limited")
    before = github.calls.copy()
    expect("rate_limited")
    assert github.calls == before
    assert "What follows is stale" in board.run("prs", "list").stdout


def test_linear_is_read_with_a_key_that_is_kept_in_one_file(board):
    board.json("projects", "set", "--tracker", "linear:eng")
    listed = caller(board, "tickets/list", "sources")
    assert listed()[0]["freshness"]["problem"]["code"] == "no_key"
    with Linear() as linear:
        for number in (1, 2, 3):
            linear.ticket(f"ENG-{number}", f"Title {number}", "The **body**")
        linear.ticket("ENG-4", "Done", state="completed")
        linear.ticket("OPS-1", "Another team's")
        login = ("linear", "login", "--url", linear.url)
        for wrong in (b"lin_api_wrong", b"two\nlines of it", b""):
            assert board.refusal(*login, stdin=wrong)["code"] == "bad_key"
        assert board.run(*login, stdin=f"{LINEAR_KEY}\n".encode()).stdout == "Signed in to Acme as Ada.\n"
        assert [each["id"] for each in listed()[0]["tickets"]] == ["ENG-1", "ENG-2", "ENG-3"]
        assert "Title 3" in board.run("tickets", "list").stdout
        assert linear.calls["Tickets"] == 2
        assert "The **body**" in board.run("tickets", "show", "eng-2").stdout
        assert board.refusal("tickets", "show", "ENG-9")["code"] == "not_found"

        for fault, code in (
            ("hang up", "offline"),
            ((200, b"{"), "bad_reply"),
            ((302, b"", {"Location": f"{linear.url}/elsewhere"}), "tracker_failed"),
            ((500, {"errors": [{"message": f"Failed for {LINEAR_KEY}"}]}), "tracker_failed"),
            ((200, {"data": {"issues": {"nodes": [{"title": 1}]}}}), "partial"),
            ((400, {"errors": [{"extensions": {"code": "RATELIMITED"}}]}), "rate_limited"),
        ):
            linear.faults["Tickets"] = fault
            (source,) = listed(refresh=True)
            assert (source["freshness"]["problem"]["code"], len(source["tickets"])) == (code, 3)
            assert LINEAR_KEY not in json.dumps(source)
        assert not linear.calls["elsewhere"]

    assert "linear login" in board.run("timeline").stdout
    files = [each for each in board.root.rglob("*") if each.is_file()]
    (kept,) = [each for each in files if b"lin_api_" in each.read_bytes()]
    assert kept.stat().st_mode & 0o777 == 0o600
    board.json("linear", "logout")
    assert not kept.exists()
    assert listed()[0]["tickets"] == []


def test_a_key_for_loopback_passes_no_proxy(tmp_path, monkeypatch):
    with Linear() as linear, Linear() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        asyncio.run(linear_client.Linear(tmp_path).log_in(LINEAR_KEY, linear.url))
    assert (linear.calls, proxy.calls) == ({"Viewer": 1}, {})


@pytest.fixture
def behind_https(tmp_path, monkeypatch):
    """Linear at its own address, by way of a proxy on loopback. Gives its certificate and a way to log in."""
    with Linear() as linear:
        monkeypatch.setenv("https_proxy", linear.url)
        monkeypatch.setenv("all_proxy", linear.url.replace("http", "socks5"))
        monkeypatch.setenv("no_proxy", "")
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            monkeypatch.delenv(name, raising=False)
        roots = linear.certify("api.linear.app", tmp_path / "roots.pem")
        yield roots, lambda: asyncio.run(linear_client.Linear(tmp_path).log_in(LINEAR_KEY, linear_client.API))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the system's roots are in no file.")
def test_linear_is_reached_by_a_python_that_has_no_root_certificates(behind_https, monkeypatch):
    roots, log_in = behind_https
    nowhere = ssl.DefaultVerifyPaths(None, None, "SSL_CERT_FILE", "/missing", "SSL_CERT_DIR", "/missing")
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
    monkeypatch.setattr("httpcore2._ssl.CA_FILE_CANDIDATES", [str(roots)])
    assert log_in() == ("Ada", "Acme")


def test_no_key_goes_to_a_server_that_the_system_does_not_trust(behind_https):
    with pytest.raises(Refusal, match="certificate verify failed"):
        behind_https[1]()


def test_pull_requests_are_read_from_github_com(board, github):
    clone = Repo.create(board.project, {"a": "a"})
    github.host(clone, "acme/app").pull("Tidy up", "tidy")
    clone.git("remote", "set-url", "origin", "https://github.com/acme/app.git")
    assert "Tidy up" in board.run("prs", "list").stdout
