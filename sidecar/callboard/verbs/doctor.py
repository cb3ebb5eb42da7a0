"""Checking this machine and the install."""

import asyncio
import os
import shutil
import sys
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from callboard.calls import starting
from callboard.calls.params import Environment, Params, Seconds, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.errors import Refusal, in_seconds
from callboard.projects.checkout import shown
from callboard.sessions import launch
from callboard.sessions.board import Board
from callboard.sessions.session import LiveSession
from callboard.sessions.session_list import Removed
from callboard.sessions.spawning import spawn
from callboard.sessions.tasks import to_its_end
from callboard.terminal import processes
from callboard.upkeep.doctor import all_checks

PROGRAM = "print('Ready'); print('Heard', input()); input()"


class ProbeParams(Params, kw_only=True):
    timeout: Annotated[Seconds, about("How long the session may take to answer.")] = 15
    env: Environment


class ProbeResult(Wire, kw_only=True):
    """Variables, by name. No value is given."""

    passed: Annotated[list[str], about("They reach a session as the caller has them.")]
    changed: Annotated[list[str], about("They reach it with a value that Callboard sets.")]
    added: Annotated[list[str], about("The caller has none of these.")]
    removed: Annotated[list[str], about("They don't reach it.")]


@Verb("probe", "person", changes=False, repeatable=False)
async def probe(call: Call, params: ProbeParams) -> ProbeResult:
    """Run a session that nobody sees, type into it, and say which variables reach it."""
    given = params.env
    record = starting.new_record(call, None, str(call.board.home.state))
    record.lifetime.args = [sys.executable, "-I", "-S", "-c", PROGRAM]
    # Should the sidecar die meanwhile, the next one clears a temporary session away.
    record.lifetime.temporary = True
    got = await to_its_end(_environment_of(call.board, LiveSession(call.board, record), params))
    both = sorted(given.keys() & got.keys())
    return ProbeResult(
        passed=[shown(name) for name in both if given[name] == got[name]],
        changed=[shown(name) for name in both if given[name] != got[name]],
        added=[shown(name) for name in sorted(got.keys() - given.keys())],
        removed=[shown(name) for name in sorted(given.keys() - got.keys())],
    )


async def _environment_of(board: Board, session: LiveSession, params: ProbeParams) -> dict[str, str]:
    """It starts as any other does, but is never added to the board, so nothing is stored or told of it."""
    record = session.record

    async def expect(text: str) -> None:
        def is_shown() -> bool:
            return text in session.terminal.screen.text(history=False)

        if not await session.screen_watcher.until_printed(is_shown, params.timeout):
            screen = one_line(session.terminal.screen.text(history=False), 200)
            message = (
                f"A session did not print {text!r} in {in_seconds(params.timeout)}. It shows: {screen!r}."
            )
            raise Refusal("probe_failed", message)

    try:
        argv, env = await launch.prepare(board, session, params.env, None)
        program = await spawn(board.keeper, session, argv, env)
        session.run(program)
        await expect("Ready")
        session.terminal.write(b"you\r")
        await expect("Heard you")
        return processes.environment(program.pid)
    finally:
        session.discard()
        await asyncio.to_thread(processes.end_trees, {record.id: record.lifetime.process})
        board.keeper.release(record.id)
        shutil.rmtree(board.home.journals / record.id, ignore_errors=True)
        board.sessions.tell(Removed(session))


class DoctorParams(Params, kw_only=True):
    timeout: Annotated[
        Annotated[float, Meta(gt=0, le=3600)],
        about("How long a program or the sidecar may take to answer.", metavar="SECONDS"),
    ] = all_checks.TIMEOUT
    env: Environment = {}


class CureButton(Wire, kw_only=True):
    """What a front end can offer for a cure."""

    label: str
    kind: Annotated[
        Literal["callboard", "shell", "file", "url"],
        about("The target is arguments for `callboard`, a command for the person's shell, or what to open."),
    ]
    target: str


class Check(Wire, kw_only=True):
    name: str
    title: Annotated[str, about("The name, for people.")]
    verdict: Annotated[Literal["ok", "warning", "failed"], about("Only what is in use can have `failed`.")]
    text: str
    cure: Annotated[str, about("What to do about it. Empty if there is nothing to do.")]
    button: CureButton | None = None


class DoctorResult(Wire, kw_only=True):
    checks: list[Check]
    probe: Annotated[ProbeResult | UnsetType, about("The command line adds it, with `--probe`.")] = UNSET
    report: Annotated[str | UnsetType, about("The file that the command line's `--report` wrote.")] = UNSET


@Verb("doctor", "anyone", Group.CALLBOARD, changes=False, repeatable=False, for_models=False)
async def doctor(call: Call, params: DoctorParams) -> DoctorResult:
    """Check this machine and the install, and say how to cure what is wrong. It starts no sidecar.

    A check is `ok`, a `warning` or `failed`. Only what is in use can fail, and only that makes the exit
    status 1. The checks are `python`, `libraries`, `screen`, `config`, `socket`, `keeper`, `launcher`,
    `database`, `limits.NAME`, `harnesses`, `harness.NAME`, `git`, `gh`, `ssh`, `host.NAME`, `agents`,
    `autostart` and `dictation`.
    """
    # Its PATH and SHELL choose what is run, so an agent's would run programs from outside its session.
    env = (call.caller.is_person and params.env) or dict(os.environ)
    checks = await asyncio.to_thread(
        all_checks.examine, call.board.home, env, params.timeout, is_person=call.caller.is_person
    )
    return DoctorResult(checks=msgspec.convert(checks, list[Check]))
