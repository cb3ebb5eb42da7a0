"""Which project a session is in."""

from types import SimpleNamespace

import pytest

from callboard.projects.checkout import Head, checkout_of
from support.calls import refused, token_of
from support.copies import copy_package
from support.repos import Repo, ScriptedAgent
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.slow


def test_a_checkout_is_known_from_its_files_alone(tmp_path):
    repo = Repo.create(tmp_path / "repo", {"app/a.py": "a\n"})
    library = Repo.create(tmp_path / "library", {"b.py": "b\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library.path), "vendor")
    repo.git("worktree", "add", "--quiet", "-b", "side", str(tmp_path / "side"))
    Repo(repo.path / "vendor").git("worktree", "add", "--quiet", "--detach", str(tmp_path / "of-vendor"))
    (tmp_path / "link").symlink_to(repo.path / "app")
    (tmp_path / "loop").symlink_to("loop")
    Repo(tmp_path).write({"broken/.git": "gitdir: /nowhere\n", "garbled/.git": b"gitdir: \0\xff"})
    (tmp_path / "empty/.git").mkdir(parents=True)

    repositories = {
        "repo/app": repo.path,
        "link": repo.path,
        "side/app": repo.path,
        "repo/vendor": repo.path / "vendor",
        "of-vendor": repo.path / "vendor",
    }
    assert {name: checkout_of(tmp_path / name).repository for name in repositories} == repositories
    assert checkout_of(tmp_path / "side").head() == Head(branch="side")
    assert [checkout_of(tmp_path / name) for name in ("broken", "garbled", "empty", "loop", "gone")] == [
        None
    ] * 5


class Shop:
    """Sessions in two repositories, in a folder of the first, and in a worktree of the second."""

    def __init__(self, board):
        self.board = board
        self.api = Repo.create(board.root / "api", {"docs/a": "a\n"})
        self.web = Repo.create(board.root / "web", {"b": "b\n"})
        self.api.git("remote", "add", "origin", "https://ada:secret@example.com/acme/api.git")
        folders = (self.api.path, self.api.path / "docs", self.web.path)
        self.agents = [ScriptedAgent(board, folder) for folder in folders]
        self.agents.append(ScriptedAgent(board, self.web.path, worktree=""))

    def join(self):
        """Make one project of both. The second repository is named by its worktree."""
        flags = ("--name", "Shop", "--goal", "Ship <b>it</b>", "--tracker", "linear:eng")
        flags += ("--add", self.agents[-1].cwd)
        return self.board.json("projects", "set", *flags, cwd=self.api.path)["project"]

    def split_off_docs(self):
        self.board.json("projects", "add", "Manual", "docs", cwd=self.api.path)

    def project_names(self):
        return [each.place()["projectName"] for each in self.agents]


class TestAProjectOfTwoRepositories(SharesBoard):
    @shared
    def shop(board):
        return Shop(board)

    @shared
    def seen(board, shop):
        seen = SimpleNamespace(first_events=list(board.feed.events))
        seen.project, seen.joined = shop.join(), shop.project_names()
        shop.split_off_docs()
        seen.split = shop.project_names()
        board.json("restart")
        return seen

    def test_not_even_a_first_row_lacks_its_project(self, seen):
        rows = [event["session"] for event in seen.first_events if event["type"] == "session.upsert"]
        assert {row["place"]["projectName"] for row in rows} == {"api", "web"}

    def test_a_worktree_stands_for_its_repository(self, shop, seen):
        api, web = str(shop.api.path), str(shop.web.path)
        assert (seen.project["id"], seen.project["repositories"]) == (api, [api, web])

    def test_running_sessions_follow_into_it(self, shop, seen):
        assert seen.joined == ["Shop"] * 4 and shop.agents[2].place()["goal"] == "Ship <b>it</b>"

    def test_a_folder_inside_it_can_be_a_project_of_its_own(self, seen):
        assert seen.split == ["Shop", "Manual", "Shop", "Shop"]

    def test_it_is_shown_after_a_restart_without_the_remotes_password(self, board, seen):
        shown = board.run("projects", "show", "shop").stdout
        assert "linear:ENG" in shown and "https://example.com/acme/api.git" in shown and "secret" not in shown
        assert "Manual" in board.run("projects").stdout

    def test_a_session_starts_where_you_are_if_that_is_in_it_or_where_you_say(self, board, shop, seen):
        def start(*flags, **options):
            row = board.json("start", "--project", "Shop", *flags, "--", "cat", **options)["session"]
            assert row["place"]["projectName"] == "Shop"
            return row["cwd"]

        assert [start(), start(cwd=shop.web.path)] == seen.project["repositories"]
        assert start("--cwd", board.home) == str(board.home)

    def test_a_bad_setting_is_refused_and_changes_nothing(self, board, shop, seen):
        rpc = board.rpc()
        for params, code in [
            ({"project": "docs", "cwd": str(shop.api.path)}, "unknown_project"),
            ({"name": "manual"}, "name_taken"),
            ({"name": " "}, "bad_name"),
            ({"goal": "two\nlines"}, "bad_text"),
            ({"tracker": "github:--flag"}, "bad_params"),
            ({"copy": ["../.ssh/*"]}, "bad_params"),
            ({"add": [str(shop.api.path / "docs")]}, "repository_taken"),
            ({"add": [str(board.root / "nowhere")]}, "no_folder"),
            ({"drop": [str(board.home)]}, "not_in_project"),
            ({"drop": seen.project["repositories"]}, "bad_params"),
        ]:
            assert refused(rpc, "projects/set", **{"project": "Shop"} | params).code == code, params
        assert rpc.call("projects/show", project="Shop")["project"] == seen.project

    def test_the_timeline_files_each_call_under_its_project(self, board, seen):
        def calls_in(project):
            events = rpc.call("timeline", project=project, verb=["projects/add", "projects/set"])["events"]
            return [(event["verb"], event["outcome"]) for event in reversed(events)]

        refused(rpc := board.rpc(), "projects/set", project="Shop", name="manual")
        first, *_, last = calls_in("Shop")
        assert (first, last) == (("projects/set", "done"), ("projects/set", "name_taken"))
        assert calls_in("Manual") == [("projects/add", "done")]


def test_sessions_follow_when_a_repository_is_dropped_or_a_project_removed(board):
    shop, rpc = Shop(board), board.rpc()
    shop.join()
    shop.split_off_docs()
    rpc.call("projects/set", project="Shop", drop=[str(shop.api.path)])
    rpc.call("projects/rm", project="Manual")
    assert shop.project_names() == ["api", "api", "Shop", "Shop"]


def test_what_an_agent_starts_stays_in_its_project(board):
    own, other = (
        Repo.create(board.root / "own", {"a": "a\n"}),
        Repo.create(board.root / "other", {"b": "b\n"}),
    )
    agent, stranger = ScriptedAgent(board, own.path), ScriptedAgent(board, other.path)
    token = token_of(board.show(agent.id))
    as_agent = {"env": {"CALLBOARD_TOKEN": token}, "cwd": own.path}

    for flags in (("--cwd", other.path), ("--worktree", "child")):
        assert board.json("start", *flags, "--", "cat", **as_agent)["session"]["place"]["project"] == str(
            own.path
        )
    assert [each["name"] for each in board.json("projects", **as_agent)["projects"]] == ["own"]
    for command in (
        ("start", "--project", "other", "--", "cat"),
        ("start", "--cwd", other.path, "--worktree", "x", "--", "cat"),
        ("projects", "set", "--setup", "true"),
        ("worktree", "list", "other"),
        ("diff", stranger.id),
        ("reviewed", "self"),
    ):
        assert board.refusal(*command, **as_agent)["code"] == "forbidden", command
    assert other.branches() == ["main"]


def test_a_restart_looks_for_each_sessions_checkout_only_twice(board):
    lookups, line = board.root / "lookups", "    start = real(folder)\n"
    counted = f"    with open({str(lookups)!r}, 'a') as file: print(folder, file=file)\n{line}"
    board.command = copy_package(board.root / "install", ("projects/checkout.py", line, counted))
    still, moving = (Repo.create(board.root / name, {"a": "a\n"}) for name in ("still", "moving"))
    _, witness = (board.start("--", "cat", cwd=repo.path) for repo in (still, moving))
    lookups.unlink()
    board.kill_sidecar()
    board.show(witness)
    # Once a change of branch shows, the watch has begun, and has had its first look at every folder.
    moving.git("switch", "--create", "other")
    board.row(witness, lambda row: row["place"]["branch"] == "other")
    assert lookups.read_text().splitlines().count(str(still.path)) in (1, 2)
