"""Finding a folder's repository on GitHub, with real git and ssh. Nothing connects."""

import shutil

import pytest

from callboard.errors import Refusal
from callboard.trackers import remotes
from support.programs import write_script
from support.repos import GIT_ENV, Repo

SSH_CONFIG = """
Host Work github.com-home
  HostName github.com
Host through-443
  HostName ssh.github.com
Host company
  HostName acme.ghe.com
Host lab
  HostName gitlab.example
"""


@pytest.fixture
def repository_of(tmp_path):
    (config := tmp_path / "ssh_config").write_text(SSH_CONFIG)
    # OpenSSH ignores HOME.
    write_script(tmp_path / "bin" / "ssh", f'exec {shutil.which("ssh")} -F {config} "$@"')
    env = GIT_ENV | {"HOME": str(tmp_path), "PATH": f"{tmp_path / 'bin'}:{GIT_ENV['PATH']}"}
    clone = Repo.create(tmp_path / "clone")
    clone.git("config", "url.git@Work:.insteadOf", "work/")
    clone.git("config", "url.https://github.com/.insteadOf", "gh:")

    def find(url):
        clone.git("remote", "add", "origin", url)
        return remotes.of_folder(str(clone.path), env)

    return find


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("git@Work:acme/app.git", "github.com"),
        ("github.com-home:acme/app", "github.com"),
        ("ssh://git@through-443:443/acme/app.git", "github.com"),
        ("git+ssh://company/acme/app", "acme.ghe.com"),
        ("gh:acme/app", "github.com"),
        ("work/acme/app", "github.com"),
    ],
)
def test_aliases_of_ssh_and_git_are_resolved(repository_of, url, host):
    assert repository_of(url) == remotes.Repository(host, "acme/app")


@pytest.mark.parametrize("url", ["git@lab:acme/app.git", "https://Work/acme/app.git"])
def test_an_alias_counts_only_over_ssh_and_for_github(repository_of, url):
    with pytest.raises(Refusal, match=r"No remote of .* is on GitHub"):
        repository_of(url)
