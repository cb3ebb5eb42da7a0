"""Reading GitHub through the real gh, and Linear, when they answer well and badly."""

import asyncio
import json
import ssl
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from callboard.errors import Refusal
from callboard.trackers import linear as linear_client
from support.calls import refused, token_of
from support.programs import write_script
from support.repos import Repo, ScriptedAgent
from support.sharing import SharesBoard, shared
from support.trackers import LINEAR_KEY, Linear, SharesGitHub

pytestmark = pytest.mark.slow


def caller(board, verb, key):
    board.json("up")
    rpc = board.rpc()
    return lambda **params: rpc.call(verb, **{"cwd": str(board.project), "env": board.env} | params)[key]


class TestAProjectOfTwoRepositories(SharesGitHub):
    @shared
    def seen(board, github):
        """Two windows list the pull requests, and GitHub is slow to answer for the second repository."""
        app = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
        # Its HEAD is unborn.
        github.host(Repo.create(board.root / "web"), "acme/web")
        board.json("projects", "add", "both", board.project, board.root / "web")
        for number in range(7):
            app.pull(f"\x1b[2J$(touch x) {number}", f"odd/$`'{number}", "FAILURE")
        app.run("CI", "main", "timed_out")
        answer = threading.Event()
        github.faults["Pulls"] = lambda body: body["variables"]["name"] == "web" and not answer.wait(60)

        listed, params = caller(board, "prs/list", "repositories"), {"all": True, "env": board.env}
        watcher, windows = board.rpc(), [board.rpc(), board.rpc()]
        watcher.call("prs/list", cached=True, watch=True, **params)
        seen = SimpleNamespace(calls_for_cached=github.calls.copy())
        for window in windows:
            window.request("prs/list", **params)
        while not listed(cached=True)[0]["pullRequests"]:
            assert watcher.message()["method"] == "trackers/changed"
        seen.meanwhile = listed(cached=True)
        answer.set()
        seen.results = [window.result()["repositories"] for window in windows]
        seen.printed, seen.calls = board.run("prs", "list").stdout, github.calls.copy()
        return seen

    def test_a_cached_list_asks_github_nothing(self, seen):
        assert not seen.calls_for_cached

    def test_one_repository_shows_while_the_other_is_still_read(self, seen):
        assert seen.meanwhile[0]["pullRequests"] and seen.meanwhile[1]["freshness"]["reading"]

    def test_each_window_gets_every_page_of_both(self, seen):
        for first, second in seen.results:
            assert [pull["number"] for pull in first["pullRequests"]] == [7, 6, 5, 4, 3, 2, 1]
            assert (second["name"], second["freshness"]["problem"]) == ("acme/web", None)

    def test_one_reading_serves_every_client(self, seen):
        assert seen.calls == {"Pulls": 3, "runs": 2, "stacks": 1}

    def test_the_printed_list_has_no_control_characters(self, seen):
        for words in ("Failing", "$(touch x) 6", "Timed out", "No open pull requests."):
            assert words in seen.printed
        assert "\x1b" not in seen.printed

    def test_a_number_alone_is_ambiguous(self, board, seen):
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


def test_a_folder_that_is_not_on_github_is_told_what_it_lacks(board, github):
    listed = caller(board, "prs/list", "repositories")

    def problem():
        return listed(refresh=True)[0]["freshness"]["problem"]

    assert problem()["code"] == "no_repository"
    clone = Repo.create(board.project, {"a": "a"})
    assert problem()["code"] == "no_remote"
    clone.git("remote", "add", "mirror", "https://ada:hunter2@git.invalid/acme/app.git")
    assert problem()["code"] == "not_github"
    assert "hunter2" not in problem()["message"]
    github.host(clone, "acme/app")
    clone.git("checkout", "--quiet", "--detach")
    assert problem() is None


def host_six_pull_requests(board, github):
    """That is two pages. Returns the function that lists them."""
    app = github.host(Repo.create(board.project, {"a": "a"}), "acme/app")
    for number in range(6):
        app.pull("Title", f"branch-{number}")
    return caller(board, "prs/list", "repositories")


def expect_stale(listed, code):
    """A new reading fails with that code, and the six that were read before stay."""
    (repository,) = listed(refresh=True)
    assert (repository["freshness"]["problem"]["code"], repository["freshness"]["stale"]) == (code, True)
    assert sorted(pull["number"] for pull in repository["pullRequests"]) == [1, 2, 3, 4, 5, 6]


class TestAFailedReadingIsNamedAndWhatWasReadStays(SharesGitHub):
    GONE = {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": "No such repository"}]}

    @shared
    def listed(board, github):
        return host_six_pull_requests(board, github)

    @pytest.fixture(autouse=True)
    def read_well(self, github, listed):
        github.faults.clear()
        assert listed(refresh=True)[0]["freshness"]["problem"] is None

    @pytest.mark.parametrize(
        ("fault", "code"),
        [
            ("hang up", "offline"),
            ((502, b"<html>", {"Content-Type": "text/html"}), "tracker_failed"),
            ((401, {"message": "Bad credentials"}), "bad_login"),
            ((200, b"<html>", {"Content-Type": "text/html"}), "bad_reply"),
            ((200, GONE), "not_found"),
        ],
    )
    def test_github_answers_badly(self, github, listed, fault, code):
        github.faults["Pulls"] = fault
        expect_stale(listed, code)

    def test_one_pull_request_is_withheld(self, github, listed):
        def with_a_hole(body):
            reply = github.graphql("Pulls", body["variables"])
            reply["data"]["repository"]["open"]["nodes"][0] = None
            return 200, reply | {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]}

        github.faults["Pulls"] = with_a_hole
        expect_stale(listed, "partial")

    def test_the_second_page_fails(self, github, listed):
        github.faults["Pulls"] = lambda body: body["variables"]["after"] and (502, {})
        expect_stale(listed, "partial")

    @pytest.mark.parametrize(("missing", "code"), [("hosts", "signed_out"), ("program", "no_gh")])
    def test_gh_is_signed_out_or_missing_until_that_is_mended(self, github, listed, missing, code):
        file = getattr(github, missing)
        aside = file.rename(file.with_name("aside"))
        try:
            expect_stale(listed, code)
        finally:
            aside.rename(file)
        # Neither cost a request, so whoever has mended it doesn't wait for the minute.
        assert listed()[0]["freshness"]["problem"] is None


def test_nothing_is_asked_of_github_until_a_rate_limit_is_over(board, github):
    listed = host_six_pull_requests(board, github)
    listed()
    used_up = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 600}
    github.faults["Pulls"] = (200, {"errors": [{"type": "RATE_LIMITED", "message": "Exceeded"}]}, used_up)
    github.faults["runs"] = (403, {"message": "A secondary rate limit"}, {"Retry-After": 600})
    expect_stale(listed, "rate_limited")
    before = github.calls.copy()
    expect_stale(listed, "rate_limited")
    assert github.calls == before
    assert "What follows is stale" in board.run("prs", "list").stdout


class TestLinear(SharesBoard):
    """Each fixture goes on from the one before it."""

    @shared
    def linear(board):
        board.json("projects", "set", "--tracker", "linear:eng")
        with Linear() as linear:
            for number in (1, 2, 3):
                linear.ticket(f"ENG-{number}", f"Title {number}", "The **body**")
            linear.ticket("ENG-4", "Done", state="completed")
            linear.ticket("OPS-1", "Another team's")
            yield linear

    @shared
    def signing_in(board, linear):
        listed, login = caller(board, "tickets/list", "sources"), ("linear", "login", "--url", linear.url)
        return SimpleNamespace(
            before=listed()[0],
            refusals=[
                board.refusal(*login, stdin=key) for key in (b"lin_api_wrong", b"two\nlines of it", b"")
            ],
            printed=board.run(*login, stdin=f"{LINEAR_KEY}\n".encode()).stdout,
        )

    @shared
    def reading(board, linear, signing_in):
        return SimpleNamespace(
            tickets=caller(board, "tickets/list", "sources")()[0]["tickets"],
            printed=board.run("tickets", "list").stdout,
            calls=linear.calls["Tickets"],
            shown=board.run("tickets", "show", "eng-2").stdout,
            refusal=board.refusal("tickets", "show", "ENG-9"),
        )

    @shared
    def failures(board, linear, reading):
        """For each bad answer, the code that it should have and the listing. The rate limit lasts."""
        listed, failures = caller(board, "tickets/list", "sources"), []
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
            failures.append((code, source))
        return failures

    @shared
    def files_with_a_key(board, failures):
        """With their modes, just before it signs out."""
        files = [each for each in board.root.rglob("*") if each.is_file()]
        found = {each: each.stat().st_mode & 0o777 for each in files if b"lin_api_" in each.read_bytes()}
        board.json("linear", "logout")
        return found

    def test_without_a_key_the_list_says_so(self, signing_in):
        assert signing_in.before["freshness"]["problem"]["code"] == "no_key"

    def test_only_a_good_key_signs_in(self, board, signing_in):
        assert [each["code"] for each in signing_in.refusals] == ["bad_key"] * 3
        assert signing_in.printed == "Signed in to Acme as Ada.\n"
        assert "linear login" in board.run("timeline").stdout

    def test_the_teams_open_tickets_are_read_once_page_by_page(self, reading):
        assert [each["id"] for each in reading.tickets] == ["ENG-1", "ENG-2", "ENG-3"]
        assert "Title 3" in reading.printed and reading.calls == 2

    def test_a_ticket_is_shown_by_its_id_in_any_case(self, reading):
        assert "The **body**" in reading.shown and reading.refusal["code"] == "not_found"

    def test_a_failure_is_named_and_what_was_read_stays(self, failures):
        for code, source in failures:
            assert (source["freshness"]["problem"]["code"], len(source["tickets"])) == (code, 3)

    def test_the_key_is_in_no_error_and_follows_no_redirect(self, linear, failures):
        assert LINEAR_KEY not in json.dumps(failures)
        assert not linear.calls["elsewhere"]

    def test_the_key_is_in_one_private_file(self, files_with_a_key):
        assert list(files_with_a_key.values()) == [0o600]

    def test_signing_out_deletes_the_key_and_the_tickets(self, board, files_with_a_key):
        (file,) = files_with_a_key
        assert not file.exists()
        assert caller(board, "tickets/list", "sources")()[0]["tickets"] == []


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
