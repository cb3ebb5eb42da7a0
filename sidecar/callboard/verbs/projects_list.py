from callboard.core.project import Project
from callboard.core.wire import Wire
from callboard.verbs._projects import listed
from callboard.verbs._registry import Call, Group, Nothing, Verb


class ProjectsResult(Wire, kw_only=True):
    projects: list[Project]


@Verb("projects/list", "anyone", Group.PROJECTS, repeatable=True, changes=False, for_views=True)
async def projects_list(call: Call, params: Nothing) -> ProjectsResult:
    """List the projects that are saved, those that a session is in, and those of the caller's window."""
    return ProjectsResult(projects=listed(call))
