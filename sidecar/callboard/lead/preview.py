"""What a person is told of a Lead's call before they confirm it."""

import json
import shlex
from dataclasses import dataclass, field

import msgspec

from callboard.core.role import MODES, Role
from callboard.core.text import readable
from callboard.errors import Refusal
from callboard.harnesses.catalogue import Harness
from callboard.lead.turn import TurnSetup
from callboard.personas.file import Persona
from callboard.sessions import roles

# In characters.
LONGEST_SHOWN = 20_000
ACTS_UNASKED = "That agent acts without asking you."
IS_NO_HARNESS = "That program is no harness, and asks nobody before it acts."


@dataclass
class Preview:
    title: str
    setup: TurnSetup
    facts: dict[str, object]
    warnings: list[str] = field(default_factory=list)
    # A prompt that no parameter has, since it is made from what a tracker says.
    prompt: str | None = None
    detail: str = ""

    def add_persona(self, persona: Persona) -> None:
        given = {
            "harness": persona.harness,
            "model": persona.model,
            "permission mode": persona.permission_mode,
            "tools": persona.tools,
            "denied tools": persona.disallowed_tools,
            "mcp": persona.mcp,
            "prompt": persona.prompt,
        }
        self.facts |= {f"persona's {part}": value for part, value in given.items() if value}

    def add_launch(self, harness: Harness, role: Role, args: list[str]) -> None:
        if not args and (usual := self.setup.usual_args.get(harness.id)):
            role, args = roles.with_usual(harness, role, usual)
            self.facts |= {"your usual args": args} if args else {}
        if not harness.is_agent:
            self.warnings.append(IS_NO_HARNESS)
        elif role.mode == MODES[-1] or harness.skips_approvals(args):
            self.warnings.append(ACTS_UNASKED)

    def finish(self) -> None:
        """Words the facts as `detail`, or refuses a call that is too long to check."""
        # Long texts come last, so that they push nothing out of sight.
        in_order = sorted(self.facts, key=lambda name: name.endswith(("note", "prompt", "text")))
        detail = "\n".join(_line(name, self.facts[name]) for name in in_order)
        if len(detail) > LONGEST_SHOWN:
            raise Refusal(
                "too_large", f"A person can't check more than {LONGEST_SHOWN} characters. Say less."
            )
        if self.prompt is not None:
            # The Lead can't say this in fewer words, so it is shown however long it is.
            detail += f"\n{_line('prompt', self.prompt)}"
        self.detail = detail


def no_longer_as_shown() -> Refusal:
    return Refusal("changed", "It would no longer do what the person was shown. Nothing was done.")


def _line(name: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = shlex.join(value)
    text = value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    # Indented, so that no text can pass for another parameter.
    return f"{name}: " + "\n    ".join(readable(text).splitlines())
