"""For every verb, what a session's token may and may not do. A new verb fails here until someone decides."""

import json
import re

import pytest

from callboard.rpc import schema
from callboard.verbs import VERBS
from support.calls import sample_params
from support.clients import Feed
from support.transcripts import Transcript

# On which sessions an agent may call a verb: its child, another of its project, one of another project.
NEVER, OWN, PROJECT = (), ("child",), ("child", "sibling")
# It names no session. What it returns is still held to the agent's reach.
FREELY = ("nothing",)
READS, CHANGES, UNRECORDED = "reads", "changes", "changes too often to record"

TABLE = {
    (NEVER, READS): """
        accounts/list dictation/status hosts/ls instructions link/read notes peer/hello peer/read prompt/files
        path/find path/locate path/read
        quote search thumbnail lead/show probe vouch
    """,
    (NEVER, CHANGES): """
        accounts/add accounts/remove accounts/rename attach close dictation/start favourite fetch hide
        hosts/add hosts/disable hosts/enable hosts/prefer hosts/rm mute notes/add notes/set pin projects/add
        projects/rm projects/set relaunch reopen restart restore resume reviewed seen shutdown worktree/rm
        worktree/restore
        lead lead/clear lead/interrupt linear/login linear/logout prs/merge prs/undo
    """,
    (NEVER, UNRECORDED): "dictation/cancel dictation/stop prompt/image window/opened window/update",
    (OWN, CHANGES): """
        answer type ask comment context fork handoff keep notify open rename report send unqueue stop rm
    """,
    (PROJECT, READS): "detail diff diff/text explain link log reply show text timeline wait work",
    (FREELY, READS): """
        asks doctor export feed/watch harnesses history initialize ls personas projects/list projects/show
        recap status stdio tree up usage version worktree/list prs/list tickets/list tickets/show
    """,
    (FREELY, CHANGES): "overlay start prs/fix tickets/start",
    (FREELY, UNRECORDED): "hook plugin",
}
DECIDED = {verb: decision for decision, verbs in TABLE.items() for verb in verbs.split()}

# Everything of the other project has this word in it.
MARK = "xyzzy"


def test_someone_has_decided_on_every_verb():
    assert set(DECIDED) ^ set(VERBS) == set()
    assert len(" ".join(TABLE.values()).split()) == len(DECIDED)
    declared = {NEVER: "person", OWN: "owner", PROJECT: "anyone", FREELY: "anyone"}
    for name, (targets, effect) in DECIDED.items():
        verb = VERBS[name]
        expected = (declared[targets], effect != READS, effect == UNRECORDED)
        assert (verb.rights, verb.changes, verb.quiet) == expected, name


class World:
    """An agent with a child, beside a sibling in its project and a stranger in another."""

    def __init__(self, board):
        self.board, self.other = board, board.root / f"{MARK}-project"
        self.other.mkdir()
        self.conversations = {
            folder: Transcript(board.home, folder) for folder in (board.project, self.other)
        }
        for folder, transcript in self.conversations.items():
            transcript.write(transcript.prompt(f"In {folder.name}"), transcript.reply("Done."))
        board.json("up")
        self.person = board.rpc()
        self.agent = self.start(self.person, "agent", board.project)
        self.token = self.token_of(self.agent)
        self.sessions = {
            "child": self.start(self.client(), "child", board.project),
            "sibling": self.start(self.person, "sibling", board.project),
            "stranger": self.start(self.person, MARK, self.other),
        }
        self.asks = {
            who: self.person.call("ask", session=session, text=f"Is {name} there?", detail=name)["key"]
            for (who, session), name in zip(self.sessions.items(), ("child", "sibling", MARK), strict=True)
        }

    def start(self, client, name, folder):
        args = ["sh", "-c", f"echo {name} $CALLBOARD_TOKEN; exec cat"]
        return client.call("start", args=args, name=name, cwd=str(folder), env=self.board.env)["session"][
            "id"
        ]

    def token_of(self, session):
        return self.person.call("wait", session=session, match=r"\w+\.\w+\.[\w-]{32}")["match"]

    def client(self, token=None):
        client = self.board.rpc()
        client.call("initialize", token=token or self.token)
        return client

    def params(self, method, target):
        own = {"env": self.board.env, "cwd": str(self.board.project), "token": self.token}
        own |= {"session": self.sessions.get(target), "key": self.asks.get(target)}
        return sample_params(method, own)

    def attempt(self, verb, token=None, /, **params):
        """The refusal's code, or None, and all that the caller heard."""
        with self.client(token) as client:
            client.request(verb, **params)
            response = client.response()
            if "result" in response:
                client.call("version")
            code = response["error"]["data"]["code"] if "error" in response else None
            return code, json.dumps([response, client.notifications])


class AgentsFeed(Feed):
    def __init__(self, path, token):
        self._token = token
        super().__init__(path)

    def call(self, method, **params):
        if method == "feed/watch":
            super().call("initialize", token=self._token)
        return super().call(method, **params)


@pytest.fixture
def world(board):
    return World(board)


@pytest.mark.slow
def test_a_token_does_what_the_table_says_and_no_more(world):
    methods = {method["name"]: method for method in schema.document()["methods"]}
    expected, wrong = [], []
    # Reading comes first. The child is answered before it is typed at, and ended last.
    for name in sorted(DECIDED, key=lambda name: (DECIDED[name][1] != READS, name in ("stop", "rm"))):
        allowed, effect = DECIDED[name]
        for target in {NEVER: ["child"], FREELY: FREELY}.get(allowed, ["stranger", "sibling", "child"]):
            code, heard = world.attempt(name, **world.params(methods[name], target))
            # One that is refused for its parameters shows nothing. Add some to `calls.SAMPLES`.
            is_unfair = code in ("bad_params", "internal", "bad_token")
            if is_unfair or (code != "forbidden") != (target in allowed) or MARK in heard:
                wrong.append(f"{name} on {target}: {heard[:300]}")
            if code == "forbidden" or effect == CHANGES:
                expected.append((name, code or "done"))
    assert not wrong, "\n".join(wrong)

    events = world.person.call("timeline", actor=world.agent, limit=1000)["events"]
    assert [(each["verb"], each["outcome"]) for each in reversed(events)] == [("start", "done"), *expected]
    stranger = world.person.call("show", session=MARK)["session"]
    assert (stranger["state"], stranger["context"], stranger["model"]) == ("asks", "", None)


@pytest.mark.slow
def test_an_agent_reads_another_project_only_by_a_grant(world):
    board, other = world.board, str(world.other)
    listings = [
        "ls",
        "asks",
        "tree",
        "timeline",
        "export",
        "feed/watch",
        "projects/list",
        "history",
        "usage",
        "recap",
    ]
    naming = [
        ("show", {"session": MARK}),
        ("wait", {"session": "child", "others": [MARK], "state": ["asks"]}),
        ("log", {"session": world.conversations[world.other].id}),
        ("timeline", {"project": other}),
        ("projects/show", {"project": other}),
        ("personas", {"cwd": other, "env": {}}),
    ]
    # A child that it starts over there reads no more than it does.
    spy = world.token_of(world.start(world.client(), "spy", board.root))

    def check(*, may):
        for token in (world.token, spy):
            for verb in listings:
                code, heard = world.attempt(verb, token)
                # Its own refused calls are in its timeline, with what it gave.
                heard = re.sub(r'"details": \{[^}]*\}', "", heard)
                assert (code, MARK in heard) == (None, may), verb
                assert str(board.project) in heard or "sibling" in heard, verb
            for verb, params in naming:
                assert world.attempt(verb, token, **params)[0] == (None if may else "forbidden"), verb
        assert world.attempt("stop", session=MARK)[0] == "forbidden"

    assert board.json("history")["total"] == 2
    check(may=False)
    board.configure(f'[[grant]]\nproject = "{other}"\nreads = ["*"]')
    check(may=False)
    (board.home / "link é").symlink_to(world.other)
    grant = f'\ufeff[[grant]] \r\nproject = "{board.project}/"\r\nreads = ["~/link é"]\r\n'
    board.configure(grant)
    check(may=True)
    board.configure(grant + '[[grant]]\nproject = "*"\nreads = ["web"]\n')
    check(may=True)
    assert "line 6: grant[1].reads[0]" in board.json("status")["warnings"][0]


@pytest.mark.slow
def test_an_agents_feed_follows_its_reach(world):
    board, person, feed = world.board, world.person, AgentsFeed(world.board.socket_path, world.token)

    def heard():
        person.call("context", session=MARK, text=f"{MARK} {len(feed.events)}")
        person.call("context", session="sibling", text=(note := f"Note {len(feed.events)}"))
        feed.wait(lambda: feed.sessions[world.sessions["sibling"]]["context"] == note)
        return sorted(row["name"] for row in feed.sessions.values()), len(feed.asks)

    person.call("answer", key=person.call("ask", session=MARK, text=MARK)["key"], text="Yes")
    assert heard() == (["agent", "child", "sibling"], 2)
    assert MARK not in json.dumps(feed.events) and world.sessions["stranger"] not in json.dumps(feed.events)
    board.configure('[[grant]]\nproject = "*"\nreads = ["*"]')
    assert heard() == (["agent", "child", "sibling", MARK], 3)
    board.configure("")
    assert heard() == (["agent", "child", "sibling"], 2)

    person.call("stop", session="agent")
    person.call("context", session="sibling", text="After its end")
    feed.request("version")
    assert feed.response()["error"]["data"]["code"] == "bad_token"
    assert "After its end" not in json.dumps(feed.events)
