from typing import Annotated

from callboard.core.params import ParamRole
from callboard.projects import editing
from callboard.verbs._projects import Here, OneProject
from callboard.verbs._registry import Call, Group, Params, Verb, about

_FOLDERS = "Its repositories, or parts of them. The default is the one that you are in."


class AddProjectParams(Params, kw_only=True):
    name: Annotated[str, about("What it is called.", positional=True), ParamRole.RECORDED]
    repositories: Annotated[list[str], about(_FOLDERS, positional=True, metavar="FOLDER")] = []
    goal: Annotated[str, about("One line on what it is for.", metavar="TEXT")] = ""
    cwd: Here = ""


@Verb("projects/add", "person", Group.PROJECTS)
async def projects_add(call: Call, params: AddProjectParams) -> OneProject:
    """Make a project of several repositories, or of a folder within one. Each repository is one already."""
    projects = call.parts.projects
    given = params.repositories or projects.find(None, params.cwd).repositories
    folders = editing.repositories([], given, [], params.cwd)
    draft = projects.directory.draft(editing.name(params.name), folders, editing.goal(params.goal))
    return OneProject(project=projects.save(draft))
