"""A harness as data: how to start it, and the rules that read its title and screen."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from callboard.config import Section
from callboard.core.role import Mode, Role
from callboard.system.shells import home_in

Seconds = Annotated[float, Meta(ge=0, le=30)]
Rows = Annotated[int, Meta(ge=1, le=500)]


def _check_patterns(*patterns: str) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None


class Rule(Section, kw_only=True, frozen=True):
    """`match` is searched in the last `rows` rows that hold text, with ^ and $ at each line."""

    match: str
    rows: Rows = 12

    def __post_init__(self) -> None:
        _check_patterns(self.match)


class StateRule(Rule, kw_only=True, frozen=True):
    state: Literal["idle", "working", "blocked"]


class FailureRule(Rule, kw_only=True, frozen=True):
    """The group `text`, or else the whole match, is what the ask says."""

    kind: Literal["failure", "limit"] = "failure"


class ChoiceRule(Section, kw_only=True, frozen=True):
    """With `match`, it names the menu item whose label matches. Without, it is a choice of its own."""

    id: str
    match: str | None = None
    label: str | None = None
    keys: str | None = None
    # The keys that open a field for a reason.
    text_keys: str | None = None
    # Without such a field, a reason for `deny` or `revise` follows as the next prompt, unless this is false.
    reason: bool = True
    # Its label promises a text, so the editor opens a box before it answers.
    wants_text: bool = False

    def __post_init__(self) -> None:
        _check_patterns(self.match or "")
        if self.match is None and self.keys is None:
            raise ValueError("a choice needs `keys`, or `match` to find it in a menu")


class DialogRule(Rule, kw_only=True, frozen=True):
    """The groups `text` and `detail` fill the ask. Its menu is in the group `menu`, or after the match."""

    rows: Rows = 500
    kind: Literal["permission", "question", "plan", "dialog"] = "question"
    text: str | None = None
    detail_format: Literal["text", "command", "diff", "markdown"] = "text"
    choices: list[ChoiceRule] = []
    # Pressed after a menu item's digit.
    confirm: str = ""
    # The label of the menu item that opens a field for a free answer.
    other: str | None = None

    def __post_init__(self) -> None:
        _check_patterns(self.match, self.other or "")


class Spec(Section, kw_only=True, frozen=True):
    label: str = ""
    mark: Annotated[str, Meta(min_length=1, max_length=2)] = "◆"
    command: Annotated[list[str], Meta(min_length=1)] | Annotated[str, Meta(min_length=1)]
    # Arguments that resume or fork `{conversation}`, whose file is `{transcript}`, and the user's own flags
    # that would fight with them.
    resume: list[str] = []
    fork: list[str] = []
    conversation_flags: list[str] = []
    # Its flags that take several values, and those that take none. Any other is taken to have one.
    list_flags: list[str] = []
    switches: list[str] = []
    # Variables that choose its account. The first names the folder, which otherwise is `account_default`.
    account: list[str] = []
    account_default: str | None = None
    # Where in that folder its own files are.
    account_inside: str = ""
    # Variables, as NAME or NAME=GLOB, that it sets for its children and that would confuse a new agent.
    markers: list[str] = []
    # Each is a run of arguments with which it asks for no approval.
    skips_approvals: list[str] = []
    # The arguments that put it in each mode, and the mode that each run of the user's arguments means.
    modes: dict[Mode, list[str]] = {}
    mode_flags: dict[str, Mode] = {}
    # Its flag for the model, in each spelling.
    model_flags: list[str] = []
    # Flags that take rights away, so that its children must have them too.
    restricting_flags: list[str] = []
    # Its own names for the tools that a persona may name.
    tools: dict[str, list[str]] = {}
    # It says what a conversation has cost while that goes on.
    has_cost: bool = False
    # Where its own agent files, which are personas too, lie in its account's folder and in a project.
    agent_folders: tuple[str, str] | None = None
    # Its npm package, the newest version that was tested, and how to get it.
    package: str | None = None
    tested: str | None = None
    install: str = ""
    update: str = ""

    # Finds the input box, with what is typed there in the group `draft`. Dim text is left out.
    input_box: Rule | None = None
    # Finds the conversation's title in the window title, as the group `topic`.
    topic: Rule | None = None
    title: list[StateRule] = []
    screen: list[StateRule] = []
    dialog: list[DialogRule] = []
    failure: list[FailureRule] = []

    interrupt: str = "\x1b"
    # It takes no prompt until it has turned bracketed paste on.
    brackets_paste: bool = False
    # A prompt that matches gets a space at its end, or its last word would take the Enter for itself.
    open_ending: str | None = None
    # The pause between a paste and Enter, and the one after a person's typing before a dialog takes keys.
    paste_pause: Seconds = 0.15
    typing_guard: Seconds = 0.3

    def __post_init__(self) -> None:
        _check_patterns(self.open_ending or "")

    @property
    def has_rules(self) -> bool:
        return bool(self.input_box or self.title or self.screen or self.dialog)

    @property
    def permission_choices(self) -> list[str]:
        return [each.id for rule in self.dialog if rule.kind == "permission" for each in rule.choices]

    def tools_denied(self, role: Role) -> list[str]:
        """By its own names. Where two tools share one, denying either denies it."""

        def own(tools: list[str]) -> set[str]:
            names = (tool.partition("(")[0] for tool in tools)
            return {each for name in names for each in self.tools.get(name, [name])}

        left_out = set() if role.tools is None else own(list(self.tools)) - own(role.whole_tools)
        return sorted(left_out | own(role.denied_tools))

    def account_folder(self, env: Mapping[str, str], cwd: str = "/") -> Path | None:
        if not (folder := self.account and (env.get(self.account[0]) or self.account_default)):
            return None
        return Path(os.path.normpath(Path(cwd, expanded(folder, env))))


def expanded(path: str, env: Mapping[str, str]) -> str:
    """With `~` as the home of whoever has this environment, which need not be ours."""
    return home_in(env) + path[1:] if path.partition("/")[0] == "~" else path
