"""What a step amounts to, whichever harness took it: a run of tests, or something made."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from callboard.core.work import MadeKind
from callboard.harnesses.steps import Product, Step
from callboard.system.files import modified_at

IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
PAGES = (".html", ".htm", ".pdf")
# Seconds by which a file's time may differ from that of the command that wrote it.
_CLOCK_SLACK = 2
_MOST_FILES = 20

_MAY_TEST = re.compile("test|spec|jest|mocha|tox|nox|unit|bats|check|verify")
_QUOTED = re.compile(r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*+"|<<-?\s*['"]?(\w+).*?(?:\n\s*\1\b|\Z)""")
_TESTS = re.compile(
    r"""(?x) (?:^|[;&|(\n]) [ \t]*+
    (?: (?: \w+=\S*+ | if | then | else | do | while | until | [!{]
          | env | time | sudo | nice | timeout | xvfb-run | npx | bunx | uvx | bash | sh
          | (?:uv|poetry|pipenv|pdm|hatch|coverage)\ run | (?:bundle|pnpm|npm|yarn)\ exec | pnpm | yarn
          | \d+[smh]? | \S*python[\d.]* | -\S*+ ) [ \t]++ )*
    (?:\S*/)?
    (?: (?: py\.?test | unittest | tox | nox | jest | vitest | mocha | rspec | phpunit | ctest | bats )
      | (?<=/) tests? | (?:run[-_])?tests?\.(?:sh|py)
      | (?: npm | pnpm | yarn | bun | deno | go | cargo | make | just | rake | rails | mix | dotnet | swift
          | dart | flutter | mvnw? | gradlew? | sbt | bazel | zig\ build | hatch | playwright | composer
          | manage\.py )
        (?: \ (?: run | task | clean | -\S*+ (?:\ [^-\s]\S*+)?? ) )* \ (?:tests?|nextest) (?:[-:_]\S*+)?
      | make\ check | mvnw?\ verify | node\ --test )
    (?![^\s;&|)])
    (?! [^;&|\n]*? \ --(?: version | help | co | collect-only | listTests | list | no-run ) (?![^\s;&|)]) )"""
)
_SHELL_RUNS = re.compile(r"\b(?:ba|z)?sh -\w*c \Z")
# Comments, redirections, and the line breaks after which a command goes on.
_NO_OPERATOR = re.compile(r"(?<!\S)#.*|[<>]&|&>|>\||\\(?s:.)")
_OPERATOR = re.compile(r"(&&|\|\||\|&?)\s*|([;\n&])[\s;]*")
_PIPEFAIL = re.compile(r"\bset (?:-\w+ )*-\w*o pipefail\b")
_OPENS_REQUEST = re.compile(
    r"\b(?:gh pr|glab mr) create\b|\bhub pull-request\b|(?i:create_?(?:pull|merge)_?request)"
)
_REQUEST = re.compile(r"https://[\w.:-]+/[\w./-]+?/(?:pull|pulls|merge_requests)/(\d+)")
_REQUEST_TITLE = re.compile(r"""\s(?:--title|-t)[ =](?:"([^"\n]+)"|'([^'\n]+)')""")
_ENDING = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|html?|pdf)\b")
_FILE_BEFORE = re.compile(r"""[^\s"'`=<>(),;:\[\]\0]*""")


def runs_tests(command: str) -> bool:
    return bool(_MAY_TEST.search(command) and _TESTS.search(_unquoted(command)))


def _unquoted(command: str) -> str:
    """Without the text in its quotes, unless a shell runs that."""

    def left_of(quoted: re.Match[str]) -> str:
        start = quoted.start()
        is_run = command[start] != "<" and _SHELL_RUNS.search(command, max(start - 16, 0), start)
        return f"({_unquoted(quoted[0][1:-1])})" if is_run else "''"

    return _QUOTED.sub(left_of, command)


def exits_as_its_tests(command: str) -> bool:
    """Whether a failure of its tests would be the whole command's. What can't be shown to be so is not."""
    line = _NO_OPERATOR.sub(" ", _unquoted(command)).rstrip("; \t\r\n)}")
    for test in _TESTS.finditer(line):
        before = line[: test.start() + 1].rstrip()
        after = [found[1] or found[2] for found in _OPERATOR.finditer(line, test.end())]
        is_piped = bool(after) and after[0] in ("|", "|&") and not _PIPEFAIL.search(before)
        # After `||` it may not have run, and inside `$(` its exit code goes nowhere.
        if is_piped or set(after) - {"&&", "|", "|&"} or before.endswith(("||", "$(", "<(")):
            return False
        # This turns a failure into a success.
        if "! " in test[0]:
            return False
    return True


def pull_request(step: Step, output: str) -> Product | None:
    """One that the step opened. One that it only looked at is not its work."""
    action = step.text if step.kind == "command" else step.tool
    if "https://" not in output or not _OPENS_REQUEST.search(action) or not (link := _REQUEST.search(output)):
        return None
    title = _REQUEST_TITLE.search(step.text)
    words = f" {title[1] or title[2]}" if title else ""
    return Product(step.key, step.at, "pull-request", f"#{link[1]}{words}", url=link[0])


def is_own_plan(path: str, cwd: str) -> bool:
    """A harness keeps its plans in a hidden folder of its own, so writing one changes no project."""
    return _is_plan(path) and "/." in path.removeprefix(cwd)


def _is_plan(path: str) -> bool:
    return path.endswith(".md") and "/plans/" in path


def written(step: Step, path: str, *, is_new: bool) -> Product | None:
    """A page that was only edited is a project's source, like any other file."""
    kind = "plan" if _is_plan(path) else _kind(path) if is_new else None
    return Product(step.key, step.at, kind, PurePath(path).name, path=path) if kind else None


def left_behind(step: Step, output: str, cwd: str, ended_at: float) -> Iterator[Product]:
    """The images and pages that a tool names, and that were written while it ran."""
    text = f"{step.text}\n{output}"
    for ending in list(_ENDING.finditer(text))[:_MOST_FILES]:
        backwards = _FILE_BEFORE.match(text[max(0, ending.start() - 500) : ending.start()][::-1])
        path = os.path.normpath(Path(cwd, (backwards[0][::-1] if backwards else "") + ending[0]))
        at = modified_at(Path(path))
        is_fresh = at and step.at - _CLOCK_SLACK <= at <= ended_at + _CLOCK_SLACK
        if is_fresh and (product := written(step, path, is_new=True)):
            yield product


def plan_title(text: str) -> str:
    return text.strip().partition("\n")[0].lstrip("# ")[:200] or "Plan"


def _kind(path: str) -> MadeKind | None:
    name = path.lower()
    return "image" if name.endswith(IMAGES) else "page" if name.endswith(PAGES) else None
