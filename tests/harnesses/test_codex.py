"""What only Codex needs, beyond the table of scenarios."""

import json
import tomllib

import pytest

from support import agents
from support.board import eventually
from support.homes.codex import HOOK_LOG, NOTIFY_LOG, PLAIN_TOOLS
from support.model import DONE, Call

pytestmark = pytest.mark.agents


def escalated(command):
    return Call("exec_command", {"cmd": command, "sandbox_permissions": "require_escalated"})


def rollouts(board):
    return sorted((board.home / ".codex" / "sessions").rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("args", "tasks"),
    [((), {"task_a", "task_b"}), (PLAIN_TOOLS, {"do hold a", "do hold b"})],
    ids=["code mode", "plain tools"],
)
def test_subagents_and_background_commands_keep_it_waiting(board, model, args, tasks):
    board.feed.call("window/update", focused=True)
    session = board.start_agent("codex", model, args=args)
    board.json("send", session, "do agents a b")
    row = board.row(session, lambda row: row["state"] == "waiting" and len(row["background"]) == 2)
    assert {each["text"].partition(": ")[2] for each in row["background"]} == tasks
    model.release("a")
    board.row(session, lambda row: len(row["background"]) == 1)
    assert board.feed.notices() == []
    model.release("b")
    assert board.finishes(session)["lastWords"] == DONE
    assert board.feed.states(session) == ["starting", "idle", "working", "waiting", "idle"]
    assert len(board.feed.notices()) == 1

    board.json("send", session, "do background finished")
    row = board.row(session, lambda row: row["state"] == "waiting")
    assert [(each["kind"], "-e finished" in each["text"]) for each in row["background"]] == [
        ("command", True)
    ]
    (board.project / "finished").touch()
    board.finishes(session)

    board.json("send", session, "do agent sub.txt")
    ask = board.ask(session, "permission")
    assert "subagent" in ask["text"] and ask["detail"] == "touch sub.txt"
    board.answer(ask, "--choice", "allow")
    assert board.finishes(session)["request"] == "do agent sub.txt"
    assert (board.project / "sub.txt").exists()
    assert [bool(notice["askKey"]) for notice in board.feed.notices()] == [False, False, True, False]


def test_an_ask_is_whole_and_steady_however_little_the_screen_shows(board, model):
    session = board.start_agent("codex", model, "--cols", 40, "--rows", 24)
    long = "\n".join(f"echo {number}. {'word ' * 20}" for number in range(1, 40)) + "\ntouch long.txt"
    board.json("send", session, model.script("long", escalated(long)))
    ask = board.ask(session, "permission")
    assert ask["detail"] == long
    assert "3. No" not in board.text(session)
    board.answer(ask, "--choice", "deny")
    board.wait(session, "idle")
    assert not (board.project / "long.txt").exists()

    wrapped = f"{'a' * 50}.txt"
    board.json("send", session, f"do pair {wrapped} b.txt")
    first = board.ask(session, "permission")
    board.viewer(session, cols=200, rows=40, claim=True)
    board.wait_for_text(session, "Would you like to run the following command?")
    board.answer(first, "--choice", "allow")
    second = board.ask(session, "permission")
    assert {first["detail"], second["detail"]} == {f"touch {wrapped}", "touch b.txt"}
    board.answer(second, "--choice", "allow")
    board.finishes(session)
    assert {path.name for path in board.project.glob("*.txt")} == {wrapped, "b.txt"}
    assert len(board.feed.asks_of(session)) == 3


def test_a_form_takes_free_text_and_a_plan_can_just_be_put_off(board, model):
    session = board.start_agent("codex", model, "--cols", 40, args=PLAIN_TOOLS)
    board.json("send", session, "do text", "--wait")
    board.json("type", session, "\x1b[Z")
    board.wait_for_text(session, "Plan mode")
    board.json("send", session, "do form")
    answers = json.dumps({"1": "Flat, 2 files", "2": "Cache"})
    board.answer(board.ask(session, "question"), "--answers", answers)
    board.finishes(session)
    assert "Flat, 2 files" in model.last_result() and '["Cache"]' in model.last_result()
    assert "Postgres" not in model.last_result()

    board.json("send", session, "do plan")
    board.answer(board.ask(session, "plan"), "--choice", "revise")
    assert not board.wait(session, "idle")["unseen"]
    assert not model.saw("Implement the plan.")

    board.json("type", session, "!")
    board.wait_for_text(session, "Shell mode")
    assert board.refusal("send", session, "touch run.txt")["code"] == "draft"


def test_each_agent_in_a_folder_has_its_own_conversation_until_new(board, model):
    sessions = {name: board.start_agent("codex", model) for name in ("one", "two")}
    for name, session in sessions.items():
        assert board.json("send", session, f"do say {name}", "--wait")["reply"] == name
    for name, session in sessions.items():
        row = board.row(session, lambda row: row["title"] == "Scripted title")
        (rollout,) = (path for path in rollouts(board) if row["conversationId"] in path.name)
        assert f"do say {name}" in rollout.read_text() and row["lastWords"] == name

    odd = [{"type": "event_msg", "payload": 1}, {"type": "response_item", "payload": {"call_id": "x"}}, []]
    with rollout.open("a") as file:
        file.writelines(["not JSON\n", *(json.dumps(each) + "\n" for each in odd)])
    assert board.json("send", session, "do say still", "--wait")["reply"] == "still"

    board.json("send", session, "/new")
    assert board.json("send", session, "do say anew", "--wait")["reply"] == "anew"
    assert board.show(session)["conversationId"] in rollouts(board)[-1].name != rollout.name
    assert board.show(sessions["one"])["lastWords"] == "one"


def test_the_users_settings_work_untouched_and_no_daemon_starts(board, model):
    told, hooked = board.home / NOTIFY_LOG, board.home / HOOK_LOG
    agent = agents.prepare("codex", board.home, board.project, model)
    config = board.home / ".codex" / "config.toml"
    config.write_text(f"# Mine\n{config.read_text()}")
    before = config.read_text()
    session = board.start("codex", "--", "--dangerously-bypass-approvals-and-sandbox", env=agent.env)
    assert board.json("send", session, "do say mine", "--wait")["reply"] == "mine"
    eventually(lambda: told.exists() and "do say mine" in told.read_text(), "the user's own notify")
    eventually(lambda: hooked.read_text() == "ran\n" * 2, "the user's own hooks")
    assert board.show(session)["skipsApprovals"]
    # Codex adds a note of its own, of the tips that it has shown.
    old, new = tomllib.loads(before), tomllib.loads(config.read_text())
    assert new | {"tui": {"keymap": new["tui"]["keymap"]}} == old and config.read_text().startswith("# Mine")
    assert not (board.home / ".codex" / "app-server-daemon" / "daemon.stderr.log").exists()


def test_start_up_dialogs_hold_back_the_first_prompt(board, model):
    agent = agents.prepare("codex", board.home, board.project, model)
    latest = {"latest_version": "99.0.0", "last_checked_at": "2999-01-01T00:00:00Z"}
    (board.home / ".codex" / "version.json").write_text(json.dumps(latest))
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}
    (board.home / ".codex" / "hooks.json").write_text(json.dumps(hooks))
    flags = ["-c", "check_for_update_on_startup=true"]
    session = board.start("codex", "--prompt", "do say started", "--", *flags, env=agent.env)
    for text, label in [("Update available", "Skip"), ("Hooks need review", "Trust all and continue")]:
        ask = board.ask(session, "question")
        assert text in ask["text"] and not model.requests
        board.answer(ask, "--choice", next(each["id"] for each in ask["choices"] if each["label"] == label))
    assert board.finishes(session)["lastWords"] == "started"
    eventually((board.project / "hooked").exists, "the user's own hook")

    session = board.start("codex", "--prompt", "do text", "--", "-c", "model_provider=openai", env=agent.env)
    assert board.ask(session, "dialog")["text"] == "Sign in to Codex"
    assert board.show(session)["queued"] == ["do text"]


@pytest.mark.slow
def test_typed_by_hand_with_its_daemon_it_has_only_the_screen(board, model):
    session = board.start("shell", env=agents.prepare("codex", board.home, board.project, model).env)
    board.json("type", session, "codex\r")
    board.row(session, lambda row: (row["harness"], row["state"]) == ("codex", "idle"))
    assert board.json("send", session, "do say shared", "--wait")["reply"] == "shared"
    # The daemon holds every agent's rollout, so none can be told for this one's.
    assert board.show(session)["conversationId"] is None

    board.json("send", session, model.script("long", escalated("true\n" * 80 + "touch long.txt")))
    ask = board.ask(session, "permission")
    assert "not all of it" in ask["detail"]
    board.answer(ask, "--choice", "allow")
    board.finishes(session)
    assert (board.project / "long.txt").exists()

    board.json("send", session, "do limit")
    board.answer(board.ask(session, "limit"), "--choice", "continue-at-reset")
    assert board.show(session)["queued"] == ["continue"]
