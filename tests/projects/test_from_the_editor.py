"""What a window's folders, selections and saved settings mean to the sidecar."""

from support.repos import Repo


def test_a_windows_own_folders_are_projects_for_it_alone_once_they_are_trusted(board):
    repo = Repo.create(board.root / "shop", {"web/a": "a"})
    (notes := board.root / "notes").mkdir()
    board.json("up")
    window, folders = (
        board.rpc(),
        [str(repo.path / "web"), str(repo.path), str(notes), str(board.root / "gone")],
    )

    def problems(verb, part):
        listed = window.call(verb, all=True, env=board.env)[part]
        return [(each["name"], each["freshness"]["problem"]["code"]) for each in listed]

    window.call("window/update", focused=True, folders=folders, trusted=False)
    assert window.call("projects/list")["projects"] == problems("prs/list", "repositories") == []
    window.call("window/update", focused=True, folders=folders, trusted=True)
    assert [each["id"] for each in window.call("projects/list")["projects"]] == [str(repo.path), str(notes)]
    expected = [("shop", "no_remote"), ("notes", "no_repository")]
    assert problems("prs/list", "repositories") == problems("tickets/list", "sources") == expected
    assert board.json("projects", "list")["projects"] == []


def test_settings_are_taken_as_an_editor_saves_them(board):
    board.json("up")
    saved = {"setup": "\ufeffnpm ci\r\nmake\r\n", "copy": ["\ufeff.env\r\n\r\n keys/a,b.pem \r\n"]}
    project = board.rpc().call("projects/set", cwd=str(board.project), **saved)["project"]
    assert (project["setup"], project["copy"]) == ("npm ci\nmake", [".env", "keys/a,b.pem"])


def test_a_file_is_named_so_that_the_reader_takes_no_other_checkouts_for_its_own(board):
    main, tree = Repo.create(board.project, {"src/a.py": "a\n"}).path, board.root / "tree"
    Repo(main).git("worktree", "add", "--quiet", str(tree))
    (link := board.root / "link").symlink_to(main)
    board.json("up")
    rpc = board.rpc()

    def heading(file, cwd, **piece):
        pieces = [{"path": str(file), "text": "a", "lines": [1, 1]} | piece]
        return rpc.call("quote", pieces=pieces, cwd=str(cwd))["prompt"].split("\n")[0]

    other = "in another checkout of your repository"
    assert heading(tree / "src/a.py", tree / "src") == "From a.py, line 1:"
    assert heading(link / "src/a.py", main) == heading(main / "src/a.py", link) == "From src/a.py, line 1:"
    assert (
        heading(main / "src/a.py", tree) == f"From {main}/src/a.py, line 1 ({other}; your copy is src/a.py):"
    )
    assert heading(tree / "new.py", main) == f"From {tree}/new.py, line 1 ({other}; you have no copy):"
    assert heading(main / "src/a.py", main, version="as at HEAD") == "From src/a.py, line 1 (as at HEAD):"
    assert heading(main / "a", main, host="box") == f"From {main}/a, line 1 (on another machine, box):"


def test_a_review_for_another_agent_opens_with_the_sidecars_own_words(board):
    board.json("up")
    pieces = [{"path": "/a.py", "comment": "/exit"}]
    opening = "I have reviewed some changes. Please act on my comments, which follow."
    assert (
        board.rpc().call("quote", pieces=pieces, review=True)["prompt"] == f"{opening}\n\nSee `/a.py`.\n/exit"
    )


def test_a_picker_of_agents_is_not_given_the_shell(board):
    board.json("up")

    def listed(**params):
        return {each["id"] for each in board.rpc().call("harnesses", env={}, **params)["harnesses"]}

    assert listed() - listed(onlyAgents=True) == {"shell"}
