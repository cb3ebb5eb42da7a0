"""Which project a session is in."""

import pytest

from callboard.projects.checkout import Head, checkout_of
from support.calls import token_of
from support.repos import Repo, ScriptedAgent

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


def test_projects_group_repositories_and_sessions_follow(board):
    api, web = (
        Repo.create(board.root / "api", {"docs/a": "a\n"}),
        Repo.create(board.root / "web", {"b": "b\n"}),
    )
    api.git("remote", "add", "origin", "https://ada:secret@example.com/acme/api.git")
    in_api, in_web, in_docs = (
        ScriptedAgent(board, api.path),
        ScriptedAgent(board, web.path),
        ScriptedAgent(board, api.path / "docs"),
    )
    in_tree = ScriptedAgent(board, web.path, worktree="")
    # Not even a first row lacks its project.
    rows = [event["session"] for event in board.feed.events if event["type"] == "session.upsert"]
    assert {row["place"]["projectName"] for row in rows} == {"api", "web"}

    def names():
        return [each.place()["projectName"] for each in (in_api, in_docs, in_web, in_tree)]

    flags = ("--name", "Shop", "--goal", "Ship <b>it</b>", "--add", in_tree.cwd, "--tracker", "linear:eng")
    shop = board.json("projects", "set", *flags, cwd=api.path)["project"]
    assert (shop["id"], shop["repositories"]) == (str(api.path), [str(api.path), str(web.path)])
    assert names() == ["Shop"] * 4 and in_web.place()["goal"] == "Ship <b>it</b>"
    board.json("projects", "add", "Manual", "docs", cwd=api.path)
    assert names() == ["Shop", "Manual", "Shop", "Shop"]

    board.json("restart")
    shown = board.run("projects", "show", "shop").stdout
    assert "linear:ENG" in shown and "https://example.com/acme/api.git" in shown and "secret" not in shown
    assert "Manual" in board.run("projects").stdout

    # It runs where you are if that is in the project; and in a folder that you name, wherever that is.
    def start(*flags, **options):
        row = board.json("start", "--project", "Shop", *flags, "--", "cat", **options)["session"]
        assert row["place"]["projectName"] == "Shop"
        return row["cwd"]

    assert [start(), start(cwd=web.path), start("--cwd", board.home)] == [
        *shop["repositories"],
        str(board.home),
    ]

    rpc = board.rpc()
    for params, code in [
        ({"project": "docs", "cwd": str(api.path)}, "unknown_project"),
        ({"name": "manual"}, "name_taken"),
        ({"name": " "}, "bad_name"),
        ({"goal": "two\nlines"}, "bad_text"),
        ({"tracker": "github:--flag"}, "bad_params"),
        ({"copy": ["../.ssh/*"]}, "bad_params"),
        ({"add": [str(api.path / "docs")]}, "repository_taken"),
        ({"add": [str(board.root / "nowhere")]}, "no_folder"),
        ({"drop": [str(board.home)]}, "not_in_project"),
        ({"drop": shop["repositories"]}, "bad_params"),
    ]:
        rpc.request("projects/set", **{"project": "Shop"} | params)
        assert rpc.response()["error"]["data"]["code"] == code, params
    assert rpc.call("projects/show", project="Shop")["project"] == shop

    def calls_in(project):
        events = rpc.call("timeline", project=project, verb=["projects/add", "projects/set"])["events"]
        return [(event["verb"], event["outcome"]) for event in reversed(events)]

    assert calls_in("Shop")[:2] == [("projects/set", "done"), ("projects/set", "name_taken")]
    assert calls_in("Manual") == [("projects/add", "done")]

    rpc.call("projects/set", project="Shop", drop=[str(api.path)])
    rpc.call("projects/rm", project="Manual")
    assert names() == ["api", "api", "Shop", "Shop"]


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
