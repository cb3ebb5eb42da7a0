"""The harnesses and the other programs that Callboard runs: found as it would find them, and then tried."""

import asyncio
import functools
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from callboard.config import AgentsCli
from callboard.harnesses.catalogue import Harness
from callboard.harnesses.spec import expanded
from callboard.install.launcher import is_newer
from callboard.projects.git import too_old
from callboard.sessions import environment
from callboard.sessions.settings import LiveSettings
from callboard.sources.agents_cli.program import cache_folder
from callboard.system import scripts
from callboard.upkeep.doctor.check import Button, Check, CheckFunction, broken, offer, ok, warning
from callboard.upkeep.stored import Stored
from callboard.upkeep.timeouts import Attempt, attempt, in_thread

# An older gh, such as Ubuntu 22.04's, has no `auth token`, so its login goes unchecked.
GH_WITH_TOKEN = "2.17.0"


class Programs:
    def __init__(self, settings: LiveSettings, stored: Stored, env: dict[str, str], timeout: float) -> None:
        self._config, self._stored, self._timeout = settings.config, stored, timeout
        self._env = environment.inherited(env, settings.catalogue.markers, only=None)
        self._harnesses = list(settings.catalogue.harnesses.values())
        self._login = in_thread(self._log_in)

    def functions(self) -> dict[str, CheckFunction]:
        harnesses = {
            f"harness.{harness.id}": functools.partial(self._harness, harness) for harness in self._harnesses
        }
        others = {"git": self._git, "gh": self._gh, "ssh": self._ssh, "agents": self._agents}
        return {"harnesses": self._any_agent, **harnesses, **others}

    # Finding and trying

    def _log_in(self) -> tuple[dict[str, str], bool]:
        """The environment with the login shell's PATH behind its own, and whether that shell hung."""
        began = time.monotonic()
        login = asyncio.run(environment.login_environment(self._env))
        path = os.pathsep.join([self._env.get("PATH", os.defpath), login["PATH"]])
        return self._env | {"PATH": path}, time.monotonic() - began >= environment.LOGIN_TIMEOUT

    def _find(self, command: str) -> str | None:
        env = self._login.result()[0]
        if scripts.is_path(command):
            return scripts.executable(Path(os.sep, expanded(command, env)))
        return scripts.on_path(command, env) or asyncio.run(
            environment.find_program(command, os.sep, dict(self._env))
        )

    def _run(self, *argv: str) -> Attempt:
        return attempt(argv, self._timeout, self._login.result()[0])

    def _try(
        self,
        name: str,
        command: str,
        use: str,
        cure: str,
        button: Button | None = None,
        *,
        asking: Sequence[str] = ("--version",),
    ) -> tuple[Check, str | None]:
        """Returns the finding so far and, if the program works, its version.

        `use` says what needs it, if anything does. It is run only if there is a way of `asking` its version.
        """
        if (path := self._find(command)) is None:
            missing = broken(name, f"Can't find {command}.", cure, button, use=use)
            return missing if use else ok(name, "Not installed.", cure, button), None
        if not asking:
            return ok(name, path), None
        outcome = self._run(path, *asking)
        if outcome.failure:
            asked = " ".join([path, *asking])
            cure = f"Run that to see why, or install it again. {cure}".strip()
            return broken(name, f"`{asked}` {outcome.failure}.", cure, button, use=use), None
        found = re.search(r"\d+(\.\d+)+(-[a-z]+(\.?\w+)*+)?", outcome.output)
        return ok(name, f"{found[0] if found else 'An unknown version'} at {path}"), found[0] if found else ""

    # Each of them

    def _any_agent(self) -> list[Check]:
        if any(self._find(harness.command(self._env)[0]) for harness in self._harnesses if harness.is_agent):
            return []
        return [warning("harnesses", "No coding agent is installed.", "Install one of those below.")]

    def _harness(self, harness: Harness) -> Check:
        return self._try_harness(harness) | {"title": harness.label}

    def _try_harness(self, harness: Harness) -> Check:
        spec, name = harness.spec, f"harness.{harness.id}"
        command, *rest = harness.command(self._env)
        own = f"harness.{harness.id}.command in config.toml"
        cure = f"`{spec.install}` installs it." if spec.install else f"Install it, or mend {own}."
        button = offer("Install…", "shell", spec.install) if spec.install else None
        if not self._find(command) and (
            only_in_shell := asyncio.run(environment.cure_if_only_in_shell(command, harness, self._env))
        ):
            cure, button = only_in_shell, None
        asking = [*rest, "--version"] if spec.tested else []
        check, version = self._try(name, command, self._use_of(harness), cure, button, asking=asking)
        if harness.driver.is_shell and self._login.result()[1]:
            text = f"{command} takes over {environment.LOGIN_TIMEOUT} seconds to read its start-up files."
            return warning(name, text, "Speed them up, or what only they put on PATH is not found.")
        if version is None or spec.tested is None or version == spec.tested:
            return check
        text = f"{check['text']}. Callboard was tested with {spec.tested}."
        if version and is_newer(spec.tested, version):
            update = spec.update or spec.install or ""
            return warning(name, text, f"Update it with `{update}`.", offer("Update…", "shell", update))
        return warning(name, text, "If its states or asks look wrong, update Callboard.")

    def _use_of(self, harness: Harness) -> str:
        if any(harness.id in (each.get("harness"), each.get("guest")) for each in self._stored.sessions):
            return "Sessions on the board use it."
        is_named = harness.id in self._config.harness or harness.id == self._config.lead.harness
        return "config.toml names it." if is_named else ""

    def _git(self) -> Check:
        is_used = any(each.get("place", {}).get("repository") for each in self._stored.sessions)
        use = "Sessions run in repositories, and their diffs and worktrees need it." if is_used else ""
        cure = "It is for diffs and worktrees, and is at git-scm.com."
        button = offer("Get Git", "url", "https://git-scm.com/downloads")
        check, version = self._try("git", "git", use, cure, button)
        if version and (problem := too_old(version)):
            text = f"{check['text']} is too old. {problem}"
            return broken("git", text, "Update it from git-scm.com.", button, use=use)
        return check

    def _gh(self) -> Check:
        places = [each.get("place", {}) for each in self._stored.sessions]
        tickets = [(place.get("ticket") or {}).get("id", "") for place in places]
        trackers = [(project.get("tracker") or {}).get("kind") for project in self._stored.projects]
        is_used = "github" in trackers or any(place.get("pullRequests") for place in places)
        use = "Pull requests or tickets need it." if is_used or any("#" in each for each in tickets) else ""
        cure = "It is for GitHub, and is at cli.github.com."
        button = offer("Get It", "url", "https://cli.github.com")
        check, version = self._try("gh", "gh", use, cure, button)
        # It asks no server. What it prints is a secret, and is not looked at.
        if (
            version
            and not is_newer(GH_WITH_TOKEN, version)
            and self._run(self._find("gh") or "gh", "auth", "token").failure
        ):
            button = offer("Sign In…", "shell", "gh auth login")
            return broken("gh", f"{check['text']} is not signed in.", "Run `gh auth login`.", button, use=use)
        return check

    def _ssh(self) -> Check:
        use = "The hosts that you added need it." if any(self._stored.hosts.values()) else ""
        cure = "It is for other machines, and comes with OpenSSH."
        return self._try("ssh", "ssh", use, cure, asking=["-V"])[0]

    def _agents(self) -> Check:
        settings = self._config.agents_cli
        if not settings.enabled:
            return ok("agents", "Turned off in config.toml.")
        if settings.command != AgentsCli().command:
            use = "config.toml names it."
        else:
            # Another program may have this name, and agents-cli's folder may have outlived it.
            use = "Its sessions are on the board." if self._find("agents") and cache_folder().is_dir() else ""
        cure = "agents_cli.command in config.toml says where it is, and agents_cli.enabled turns it off."
        return self._try("agents", settings.command, use, cure if use else "")[0]
