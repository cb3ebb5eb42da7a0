from typing import Annotated

from msgspec import structs

from callboard.core.params import ParamRole
from callboard.projects import editing
from callboard.verbs._projects import OneProject, OnProject
from callboard.verbs._registry import Call, Group, Verb, about

_COPY = "Ignored files that a new worktree gets, such as `.env`. These replace the last."


class SetProjectParams(OnProject, kw_only=True):
    name: Annotated[str | None, about("What it is called."), ParamRole.RECORDED] = None
    goal: Annotated[str | None, about("One line on what it is for.", metavar="TEXT")] = None
    add: Annotated[list[str], about("Put a repository in it.", metavar="FOLDER")] = []
    drop: Annotated[list[str], about("Take a repository out of it.", metavar="FOLDER")] = []
    tracker: Annotated[str | None, about(f"Its tickets: {editing.TRACKERS}.")] = None
    setup: Annotated[
        str | None, about("Run in each new worktree, before its session.", metavar="COMMAND")
    ] = None
    copy: Annotated[list[str] | None, about(_COPY, metavar="GLOB")] = None
    worktrees: Annotated[str | None, about("Where new worktrees go.", metavar="FOLDER")] = None


@Verb("projects/set", "person", Group.PROJECTS, repeatable=True)
async def projects_set(call: Call, params: SetProjectParams) -> OneProject:
    """Change a project, and save it. What is not given stays; an empty value clears one."""
    project = call.project(params.project, params.cwd)
    changes: dict[str, object] = {
        "repositories": editing.repositories(project.repositories, params.add, params.drop, params.cwd)
    }
    checks = {"name": editing.name, "goal": editing.goal, "setup": editing.setup, "tracker": editing.tracker}
    for field, check in checks.items():
        if (text := getattr(params, field)) is not None:
            changes[field] = check(text)
    if params.copy is not None:
        changes["copy"] = editing.globs(params.copy)
    if (folder := params.worktrees) is not None:
        changes["worktrees"] = str(editing.whole_path(folder, params.cwd)) if folder else None
    return OneProject(project=call.parts.projects.save(structs.replace(project, **changes)))
