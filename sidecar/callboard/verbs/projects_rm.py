from typing import Annotated

from callboard.core.params import ParamRole
from callboard.errors import Refusal
from callboard.verbs._projects import Here
from callboard.verbs._registry import Call, Done, Group, Params, Verb, about


class RemoveProjectParams(Params, kw_only=True):
    project: Annotated[str, about("A name, an id or a folder's path.", positional=True), ParamRole.PROJECT]
    cwd: Here = ""


@Verb("projects/rm", "person", Group.PROJECTS)
async def projects_rm(call: Call, params: RemoveProjectParams) -> Done:
    """Forget what was saved of a project. Each repository is its own again, and no file is touched."""
    project = call.project(params.project, params.cwd)
    if not project.saved:
        raise Refusal(
            "not_saved", f"Nothing is saved of {project.name!r}. It is listed while it has sessions."
        )
    call.parts.projects.forget(project)
    return Done()
