"""What the verbs on projects and worktrees share."""

import os
from typing import Annotated

from msgspec import Meta

from callboard.calls.params import Params, about
from callboard.calls.verb import Call
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.projects.saved_projects import Project

Here = Annotated[
    str,
    Meta(pattern=r"^[^\x00]*$"),
    about("The folder that paths start from.", fill="folder", metavar="FOLDER"),
    ParamRole.FOLDER,
]
ProjectRef = Annotated[
    str | None,
    about("A name, an id or a folder's path. The default is the one you are in.", positional=True),
    ParamRole.PROJECT,
]

ProjectOption = Annotated[
    str | None, about("Look in this project, and not the one you are in."), ParamRole.PROJECT
]


class OnProject(Params, kw_only=True):
    project: ProjectRef = None
    cwd: Here = ""


def listed(call: Call) -> list[Project]:
    """Those of the caller's own window come first, whether or not a session has run in them."""
    projects = call.parts.projects
    folders = filter(os.path.isdir, call.board.windows.trusted_folders(call.client))
    found = {each.id: each for each in (*map(projects.of_folder, folders), *projects.all())}
    return [each for each in found.values() if call.reach.has_project(each.id)]


class OneProject(Wire, kw_only=True):
    project: Project
