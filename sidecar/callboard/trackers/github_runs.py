"""The latest runs of GitHub Actions."""

from datetime import datetime

from msgspec import Struct

from callboard.core.card import Tone
from callboard.core.place import words_for
from callboard.core.text import one_line
from callboard.trackers.cached_list import Batch
from callboard.trackers.gh import GITHUB, Gh
from callboard.trackers.pulls import WorkflowRun
from callboard.trackers.replies import WebAddress, decoded

RUNS = 10


class _Run(Struct, kw_only=True):
    html_url: WebAddress
    name: str | None = None
    display_title: str = ""
    head_branch: str | None = None
    status: str | None = None
    conclusion: str | None = None
    created_at: datetime


class _Runs(Struct):
    workflow_runs: list[_Run]


async def read_runs(gh: Gh) -> Batch[WorkflowRun]:
    content = await gh.rest("GET", f"repos/{gh.repository.slug}/actions/runs?per_page={RUNS}")
    return Batch([_workflow_run(run) for run in decoded(GITHUB, content, _Runs).workflow_runs[:RUNS]])


def _workflow_run(run: _Run) -> WorkflowRun:
    status = run.conclusion or run.status or "unknown"
    is_failure = status in ("failure", "timed_out", "startup_failure")
    tone: Tone = "red" if is_failure else "none" if run.conclusion else "green"
    return WorkflowRun(
        url=run.html_url,
        workflow=one_line(run.name or "", 100),
        title=one_line(run.display_title, 200),
        branch=one_line(run.head_branch or "", 200),
        status=one_line(words_for(status), 40),
        tone=tone,
        started_at=run.created_at,
    )
