import argparse
import re
import shutil
import textwrap

from callboard.errors import Refusal
from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.cli.output import paint
from callboard.frontends.cli.rights import is_from_a_session, require_person
from callboard.frontends.wording import safe
from callboard.rpc.connection import START_TIMEOUT
from callboard.rpc.request import Request
from callboard.rpc.schema import Json
from callboard.upkeep.doctor import all_checks
from callboard.upkeep.doctor.check import Check, failed, ok
from callboard.upkeep.timeouts import in_thread

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
# With one of these broken, a probe would only hang.
NEEDED = ("python", "socket", "keeper")
VARIABLES = {
    "passed": "Variables that reach a session as they are here",
    "changed": "With another value",
    "added": "Added",
    "removed": "Left out",
}


@adds_options("doctor")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--probe",
        action="store_true",
        help="Also run a real session, and name the variables that reach it. This starts a sidecar.",
    )
    parser.add_argument(
        "--report", nargs="?", const="", metavar="FILE", help="Write a bug report, with secrets removed."
    )


@runs("doctor")
def run(run: Run) -> int:
    home, given, env = run.home, run.given, run.params["env"]
    timeout = run.params.get("timeout", all_checks.TIMEOUT)
    if not 0 < timeout <= 3600:
        raise Refusal("usage", "--timeout takes more than 0 seconds, and at most 3600.")
    if given.probe or given.report is not None:
        require_person(home, "doctor --probe" if given.probe else "doctor --report")
    if given.report is not None:
        from callboard.upkeep.doctor import report

        path = report.destination(given.report)
    result: Json = {"checks": all_checks.examine(home, env, timeout, is_person=not is_from_a_session(home))}
    if given.probe:
        result["checks"].append(_probe(run, timeout, result))
    if given.report is not None:
        report.write(path, home, result)
        result["report"] = str(path)
    run.show(result)
    return int(any(check["verdict"] == "failed" for check in result["checks"]))


def _probe(run: Run, timeout: float, result: Json) -> Check:
    if any(each["verdict"] == "failed" and each["name"] in NEEDED for each in result["checks"]):
        return failed("probe", "No session can be tried.", "Cure what failed above, and try again.")
    request = Request(
        run.home, {"name": "probe", "params": []}, {"env": run.params["env"], "timeout": timeout}
    )
    try:
        result["probe"] = in_thread(request.result).result(2 * START_TIMEOUT + 2 * timeout)
    except (Refusal, TimeoutError) as error:
        cure = f"See {run.home.log}, and report it with `callboard doctor --probe --report`."
        return failed("probe", str(error) or "The sidecar gave no answer.", cure)
    return ok("probe", "A session started, took keys, and answered on its screen.")


@shows("doctor")
def show(result: Json) -> str:
    checks, lines = result["checks"], []
    names = max(len(check["name"]) for check in checks)
    indent = len("warning") + names + 4
    for check in checks:
        verdict = paint(f"{check['verdict']:7}", COLOURS[check["verdict"]])
        start = f"{verdict}  {safe(check['name']):{names}}"
        if check["verdict"] == "ok":
            lines.append(f"{start}  {safe(check['text'])} {safe(check['cure'])}".rstrip())
        else:
            lines.append(f"{start}  {_wrapped(check['text'], indent).lstrip()}")
            lines.append(paint(_wrapped(f"Cure: {check['cure']}", indent), "bold"))
    for group, title in VARIABLES.items():
        if variables := result.get("probe", {}).get(group):
            lines += ["", f"{title}:", _wrapped(" ".join(variables), 2)]
    lines += ["", _summary([check["name"] for check in checks if check["verdict"] == "failed"])]
    if "report" in result:
        lines.append(f"The report is in {safe(result['report'])}. Read it before you share it.")
    return "\n".join(lines)


def _summary(failures: list[str]) -> str:
    return (
        f"In use and broken: {safe(', '.join(failures))}."
        if failures
        else "Nothing that is in use is broken."
    )


def _wrapped(text: str, indent: int) -> str:
    """A command in backticks stays whole, so that it can be copied."""
    columns = min(shutil.get_terminal_size((100, 0)).columns, 140)
    glued = re.sub(r"`[^`]*`|line \d+", lambda whole: whole[0].replace(" ", "\0"), safe(text))
    lines = textwrap.wrap(glued, max(40, columns - indent), break_long_words=False, break_on_hyphens=False)
    return "\n".join(" " * indent + line.replace("\0", " ") for line in lines)
