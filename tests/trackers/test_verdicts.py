"""The tables: verdicts, remotes, references, and what a prompt makes of other people's text."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.errors import Refusal
from callboard.trackers import prompts, references, remotes
from callboard.trackers.pulls import judge
from callboard.trackers.remotes import Repository
from callboard.trackers.tickets import WholeTicket, branch_for
from callboard.trackers.trackers import Team

CLEAN = {"state": "OPEN", "is_draft": False, "mergeable": "MERGEABLE", "merge_state": "CLEAN"}
CLEAN |= {"review": None, "checks": None}


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({}, "ready"),
        ({"review": "APPROVED", "checks": "SUCCESS"}, "ready"),
        ({"is_draft": True, "checks": "FAILURE"}, "draft"),
        ({"mergeable": "CONFLICTING", "checks": "FAILURE"}, "conflicts"),
        ({"checks": "ERROR", "review": "CHANGES_REQUESTED"}, "failing"),
        ({"checks": "PENDING", "review": "CHANGES_REQUESTED"}, "changes-requested"),
        ({"checks": "EXPECTED", "review": "REVIEW_REQUIRED"}, "checks-running"),
        ({"review": "REVIEW_REQUIRED"}, "needs-review"),
        ({"merge_state": "BLOCKED"}, "needs-review"),
        ({"merge_state": "BEHIND"}, "needs-review"),
        ({"mergeable": "UNKNOWN"}, "checks-running"),
        ({"merge_state": "A_NEW_WORD"}, "checks-running"),
        ({"state": "MERGED"}, "merged"),
        ({"state": "CLOSED"}, "closed"),
    ],
)
def test_verdicts(facts, verdict):
    assert judge(**CLEAN | facts)[0] == verdict


def test_remotes_in_every_spelling():
    for url in (
        "https://github.com/acme/app.js",
        "https://ada:pass@word@GitHub.com/acme/app.js.git/",
        "git@github.com:acme/app.js.git",
        "ssh://git@ssh.github.com:443/acme/app.js.git",
    ):
        assert remotes.parse(url) == ("github.com", "acme/app.js"), url
    for url in ("/srv/acme/app", "../acme/app", "https://host/a/b/c", "https://host/a/..", "host:-a/b"):
        assert remotes.parse(url) is None, url


def test_a_reference_is_never_guessed():
    app, web = Repository("github.com", "acme/app"), Repository("github.com", "acme/web")
    for text in ("7", "#7", "Acme/App#7", "https://github.com/acme/app/pull/7/files"):
        assert references.on_github(text, [app], {}) == (app, 7)
    assert references.ticket("https://linear.app/acme/issue/eng-7/title", [Team("")], {}) == (
        Team(""),
        "ENG-7",
    )
    for text, known, code in (
        ("7", [app, web], "ambiguous_repository"),
        ("https://elsewhere.example/acme/app/issues/7", [app], "not_in_project"),
        ("OPS-7", [Team("ENG")], "not_in_project"),
        *((bad, [app], "bad_params") for bad in ("", "--web", "0", "9" * 30, "\u0667")),
    ):
        with pytest.raises(Refusal) as refused:
            references.ticket(text, known, {})
        assert refused.value.code == code, text


@given(
    st.lists(st.sampled_from(["`", "```\n", "@", "\\", "\x1b[201~", "\r", "/clear", " ", "é"])).map("".join)
)
def test_no_ticket_leaves_its_fence_or_names_a_file(text):
    branch = branch_for("7", text)
    facts = {"id": "#7", "url": "u", "state": "", "updated_at": datetime.now(UTC), "comments": []}
    prompt = prompts.for_ticket(WholeTicket(title=text, body=text, branch=branch, **facts), "Mine.")
    fence = re.search("`{3,}", prompt)[0]
    before, inside, after = prompt.split(fence)
    assert before.startswith("Work on ticket #7.")
    assert after == "\n\nMine."
    assert not re.search(r"[\x1b\r]|(?<!\\)@|\\\\@", inside)
    assert re.fullmatch(r"7(-\w+)*", branch)
