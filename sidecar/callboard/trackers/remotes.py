"""Which repository on GitHub a folder belongs to. It runs git and ssh, so it is called in a thread."""

import contextlib
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.projects import git
from callboard.projects.checkout import checkout_of, shown
from callboard.system import programs, scripts
from callboard.trackers.pulls import PullRequest

# In seconds.
SSH_TIMEOUT = 5

_URL = re.compile(
    r"(?a)(?:(?P<scheme>\w[\w+]*)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+)?/|(?:[^/@]*@)?(?P<scp>\w[\w.-]*):/?)"
    r"(?P<slug>\w[\w.-]*/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?"
)
# Those that gh takes for GitHub without having signed in to them.
_GITHUBS = re.compile(r"github\.(com|localhost)|.+\.ghe\.com")
# In gh's order.
PREFERRED = ("upstream", "github", "origin")


@dataclass(frozen=True, slots=True)
class Repository:
    host: str
    slug: str
    # The names of the folder's remotes on that host, by their `owner/repo` in lower case.
    remotes: dict[str, str] = field(default_factory=dict, compare=False)

    def remote_of(self, pull: PullRequest) -> str | None:
        """The one that has its branch. After a rename, a remote still has the repository's old name."""
        slug = self.slug if pull.head_repository == pull.repository else pull.head_repository
        return self.remotes.get(slug.lower())


def parse(url: str) -> tuple[str, str] | None:
    """A remote's host and `owner/repo`."""
    if found := _URL.fullmatch(url):
        return _plain(found["host"] or found["scp"]), found["slug"]
    return None


def _plain(host: str) -> str:
    return re.sub(r"^(ssh|www)\.(?=github\.com$)", "", host.lower())


def _behind_alias(url: str, env: dict[str, str]) -> tuple[str, str] | None:
    """An SSH remote's host, as the user's ssh settings have it, and its `owner/repo`. Nothing connects."""
    found, ssh = _URL.fullmatch(url), scripts.on_path("ssh", env)
    if not (found and ssh and "ssh" in (found["scheme"] or "ssh")):
        return None
    try:
        # The alias keeps its case, since ssh matches it exactly.
        argv = [ssh, "-G", found["host"] or found["scp"]]
        settings = programs.run(argv, env=env, cwd="/", timeout=SSH_TIMEOUT).output
    except OSError:
        return None
    host = re.search(r"(?m)^hostname (\S+)", settings.decode(errors="replace"))
    return (_plain(host[1]), found["slug"]) if host else None


def of_folder(folder: str, env: dict[str, str]) -> Repository:
    """The one that gh would pick there. No token is ever sent to a host that gh doesn't know."""
    if checkout_of(folder) is None:
        raise Refusal("no_repository", f"{shown(folder)} is in no git repository.")
    remotes, hosts = git.remotes(Path(folder)), _signed_in_to(env)
    if not remotes:
        raise Refusal("no_remote", f"{shown(folder)} has no remote. Add one with `git remote add`.")
    known: dict[str, tuple[str, str]] = {}
    for name, url in remotes.items():
        for found in (_behind_alias(url, env), parse(url)):
            if found and (found[0] in hosts or _GITHUBS.fullmatch(found[0])):
                known.setdefault(name, found)
    if not known:
        where = one_line(", ".join(git.without_login(url) for url in remotes.values()), 200)
        cure = "For GitHub Enterprise, run `gh auth login --hostname HOST`."
        raise Refusal("not_github", f"No remote of {shown(folder)} is on GitHub: {where}. {cure}")
    chosen = git.try_git(Path(folder), "config", "--get-regexp", r"^remote\..*\.gh-resolved$") or ""
    order = [*re.findall(r"(?m)^remote\.(.+)\.gh-resolved base$", chosen), *PREFERRED, *known]
    host, slug = known[next(name for name in order if name in known)]
    return Repository(host, slug, {each.lower(): name for name, (at, each) in known.items() if at == host})


def default_host(env: dict[str, str]) -> str:
    return env.get("GH_HOST", "").lower() or "github.com"


def _signed_in_to(env: dict[str, str]) -> set[str]:
    usual = Path(env.get("XDG_CONFIG_HOME") or Path(env.get("HOME", "/"), ".config"), "gh")
    if sys.platform == "win32" and not env.get("XDG_CONFIG_HOME"):
        usual = Path(env.get("APPDATA", "/"), "GitHub CLI")
    hosts = {default_host(env)}
    with contextlib.suppress(OSError, ValueError):
        listed = Path(env.get("GH_CONFIG_DIR") or usual, "hosts.yml").read_text(errors="replace")
        hosts.update(re.findall(r"""(?m)^["']?([\w.-]+)["']?:""", listed.lower()))
    return hosts
