"""Each common way to lay a repository out gives the right project, diff and worktrees, and no warning."""

import subprocess

import pytest

from support.repos import GIT_ENV, Repo, ScriptedAgent

pytestmark = pytest.mark.slow

FILES = {"app/a.py": "a\n", "other/b.py": "b\n", ".gitignore": ".env\n"}

# Each gives the folder to work in, and the project's.


def clone(origin, path, *options):
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), str(path))
    return Repo(path)


def bare(origin, root):
    clone(origin, root / "api.git", "--bare").git("worktree", "add", "--quiet", str(root / "main"), "main")
    return root / "main", root / "api.git"


def dot_bare(origin, root):
    clone(origin, root / "api/.bare", "--bare")
    (top := Repo(root / "api")).write({".git": "gitdir: ./.bare\n"})
    top.git("worktree", "add", "--quiet", "main", "main")
    return top.path / "main", top.path


def bare_and_sparse(origin, root):
    folder, project = dot_bare(origin, root)
    Repo(folder).git("sparse-checkout", "init", "--cone")
    Repo(folder).git("sparse-checkout", "set", "app")
    return folder, project


def separate_git_dir(origin, root):
    return (clone(origin, root / "api", f"--separate-git-dir={root / 'store'}").path,) * 2


def submodule(origin, root):
    parent = Repo.create(root / "parent", {"p": "p\n"})
    parent.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(origin.path), "c#/api")
    return (parent.path / "c#/api",) * 2


def worktree_of_a_submodule(origin, root):
    _, project = submodule(origin, root)
    Repo(project).git("worktree", "add", "--quiet", "-b", "side", str(root / "side"))
    return root / "side", project


def linked_folder(origin, root):
    (root / "link").symlink_to(clone(origin, root / "api").path)
    return root / "link", root / "api"


def detached(origin, root):
    (repo := clone(origin, root / "api")).git("checkout", "--quiet", "--detach")
    return repo.path, repo.path


def shallow(origin, root):
    origin.commit({"other/b.py": "later\n"})
    return (clone(origin, root / "api", "--depth=1").path,) * 2


def sparse_and_partial(origin, root):
    origin.git("config", "uploadpack.allowFilter", "true")
    repo = clone(origin, root / "api", "--sparse", "--filter=blob:none")
    repo.git("sparse-checkout", "set", "app")
    return repo.path, repo.path


def odd_name(origin, root):
    return (clone(origin, root / "Mes projets é 日本/api").path,) * 2


def sha256(origin, root):
    return (Repo.create(root / "api", FILES, "--object-format=sha256").path,) * 2


def reftable(origin, root):
    if (
        "--ref-format"
        not in subprocess.run(["git", "init", "-h"], env=GIT_ENV, capture_output=True).stdout.decode()
    ):
        pytest.skip("This git has no reftable.")
    return (clone(origin, root / "api", "--ref-format=reftable").path,) * 2


LAYOUTS = [
    *(bare, dot_bare, bare_and_sparse, separate_git_dir, submodule, worktree_of_a_submodule, linked_folder),
    *(detached, shallow, sparse_and_partial, odd_name, sha256, reftable),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_one_project_with_its_diffs_and_worktrees(board, layout):
    folder, project = layout(Repo.create(board.root / "origin", FILES), board.root)
    # Git has German messages, and must not give us those.
    board.env |= {"LANGUAGE": "de", "PATH": GIT_ENV["PATH"]}
    board.json("up")
    repo, rpc = Repo(folder), board.rpc()
    Repo(project if layout is worktree_of_a_submodule else folder).write({".env": "KEY=1\n"})
    rpc.call("projects/set", cwd=str(folder), copy=[".env"])
    here, at_top = ScriptedAgent(board, folder / "app"), ScriptedAgent(board, project)
    there = ScriptedAgent(board, project, worktree="new")
    assert (there.cwd / ".env").exists()

    for agent, tree in ((here, repo), (there, Repo(there.cwd))):
        with agent.turn():
            tree.commit({"app/a.py": "a\nb\n"})
            tree.write({"app/a.py": "a\nb\nc\n"})
        assert agent.counts() == {"app/a.py": (2, 0)}
    at_top.report("working")
    repo.git("checkout", "--quiet", "-b", "next")
    here.place(lambda place: place["branch"] == "next")
    there.place(lambda place: place["branch"] == "new")
    for agent in (here, at_top, there):
        row = board.show(agent.id)
        assert (row["place"]["project"], row["place"]["projectName"]) == (str(project), "api")
        assert row["card"]["warnings"] == []
    assert rpc.call("projects/show", project="api")["repositories"][0]["trouble"] is None

    rpc.call("stop", session=there.id)
    Repo(there.cwd).git("reset", "--quiet", "--hard", "HEAD~")
    listed = rpc.call("worktree/list", project="api")["worktrees"]
    assert [each["unsaved"] for each in listed if each["branch"] == "new"] == [[]]
    rpc.call("worktree/rm", worktree="new", project="api")
    assert not there.cwd.exists()


def test_a_worktree_of_a_separate_git_folder_knows_its_project_by_itself(board):
    folder, _ = separate_git_dir(Repo.create(board.root / "origin", FILES), board.root)
    row = board.json("start", "--worktree", "--", "cat", cwd=folder)["session"]
    board.json("restart")
    assert board.json("projects", "show", cwd=row["cwd"])["project"]["id"] == str(folder)


def test_a_bare_repositorys_folder_has_no_diff(board):
    _, project = dot_bare(Repo.create(board.root / "origin", FILES), board.root)
    assert board.refusal("diff", ScriptedAgent(board, project).id)["code"] == "no_repository"


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_a_repository_of_dotfiles_has_only_the_folders_that_it_tracks(board, index_version):
    home = Repo.create(board.home, {".bashrc": "\n", ".config/nvim/init.lua": "a\n", "bin/x": "x\n"})
    home.git("config", "status.showUntrackedFiles", "no")
    home.git("update-index", "--index-version", index_version)
    home.write({"notes/todo": "x\n", "bi/y": "y\n"})
    projects = {
        folder: board.json("projects", "show", cwd=board.home / folder)["project"]["id"]
        for folder in (".", ".config/nvim", "bin", "notes", "bi")
    }
    own = {folder: str(board.home / folder) for folder in ("notes", "bi")}
    assert projects == dict.fromkeys(projects, str(board.home)) | own

    agent = ScriptedAgent(board, board.home / ".config/nvim")
    with agent.turn():
        home.write({".config/nvim/init.lua": "a\nb\n", "Downloads/private": "x\n"})
    assert agent.counts() == {".config/nvim/init.lua": (1, 0)}
