import asyncio
import os
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from callboard.calls.params import Environment, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.wire import Wire
from callboard.upkeep.doctor import all_checks
from callboard.verbs.probe import ProbeResult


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
    """Check this machine and the install, and say how to cure what is wrong. It starts no sidecar."""
    # Its PATH and SHELL choose what is run, so an agent's would run programs from outside its session.
    env = (call.caller.is_person and params.env) or dict(os.environ)
    checks = await asyncio.to_thread(
        all_checks.examine, call.board.home, env, params.timeout, is_person=call.caller.is_person
    )
    return DoctorResult(checks=msgspec.convert(checks, list[Check]))
