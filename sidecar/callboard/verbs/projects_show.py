import os
from typing import Annotated

from msgspec import Meta

from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.projects import git
from callboard.projects.checkout import checkout_of
from callboard.projects.threads import off_loop
from callboard.verbs._projects import OneProject, OnProject
from callboard.verbs._registry import Call, Group, Verb


class Repository(Wire, kw_only=True):
    path: str
    branch: str | None = None
    remotes: Annotated[dict[str, str], Meta(description="URLs by name, without any password.")] = {}
    trouble: Annotated[str | None, Meta(description="Why git can say nothing of it.")] = None


class ProjectDetail(OneProject, kw_only=True):
    repositories: list[Repository]


@Verb("projects/show", "anyone", Group.PROJECTS, repeatable=True, changes=False)
async def projects_show(call: Call, params: OnProject) -> ProjectDetail:
    """Show a project, with each repository's branch and remotes."""
    project = call.project(params.project, params.cwd)
    return ProjectDetail(
        project=project, repositories=[await off_loop(_look, each) for each in project.repositories]
    )


def _look(path: str) -> Repository:
    if not os.path.isdir(path):  # noqa: PTH112  (never raises)
        return Repository(path=path, trouble="The folder has gone.")
    if (checkout := checkout_of(path)) is None:
        return Repository(path=path, trouble="It is no git repository.")
    try:
        remotes = {name: git.without_login(url) for name, url in git.remotes(checkout.top).items()}
        return Repository(path=path, branch=git.head_of(checkout).branch, remotes=remotes)
    except Refusal as refusal:
        return Repository(path=path, trouble=str(refusal))
