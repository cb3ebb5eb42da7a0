"""The arguments of the `agents` commands that start or stop a session."""

from callboard.errors import Refusal
from callboard.sources.agents_cli.fleet import Agent


def word(value: str | None, what: str) -> str:
    """What goes where agents-cli expects a name must never be taken for an option."""
    if not value or value.startswith("-") or not value.isprintable():
        raise Refusal("bad_params", f"agents-cli can't be given {value!r} as {what}.")
    return value


def start(
    harness: str, device: str, *, cwd: str | None, project: str | None, prompt: str | None, args: list[str]
) -> list[str]:
    """No `--mode` is given, since that would grant permissions for the user. It can be among `args`."""
    words = ["run", word(harness, "a harness")]
    if prompt:
        words.append(f" {prompt}" if prompt.startswith("-") else prompt)
    words += ["--interactive", "--device", word(device, "a device")]
    if project:
        words += ["--project", word(project, "a project")]
    elif cwd:
        words += ["--cwd", word(cwd, "a folder")]
    # `claude@` and `claude@2.1` choose their account themselves.
    if "@" not in harness and not any(arg.startswith("--strategy") for arg in args):
        words += ["--strategy", "balanced"]
    return words + args


def resume(agent: Agent) -> list[str]:
    """The row's own offer is taken only in the form that we know: a row is no command to run."""
    offered = ["sessions", "resume", _id(agent), "--device", agent.owner]
    if agent.row.recovery and agent.row.recovery.args == offered:
        return offered
    return ["run", word(agent.row.kind, "a harness"), "--resume", _id(agent)]


def resumed_by(argv: list[str]) -> str | None:
    """The session that a command goes on with, if it is one of those that `resume` gives."""
    match argv[1:]:
        case ["sessions", "resume", session_id, *_] | ["run", _, "--resume", session_id, *_]:
            return session_id
    return None


def fork(agent: Agent, *, is_here: bool) -> list[str]:
    """The fork runs on the original's device, where its files are."""
    return ["fork", _id(agent), *([] if is_here else ["--device", word(agent.owner, "a device")])]


def stop(agent: Agent, *, is_here: bool) -> list[str]:
    return ["ps", "stop", _id(agent), *["--local"] * is_here]


def _id(agent: Agent) -> str:
    if not agent.row.session_id:
        raise Refusal("not_ready", "agents-cli does not know this session yet. Try again in a moment.")
    return word(agent.row.session_id, "a session")
