from callboard.core.project import Project
from callboard.core.wire import Wire
from callboard.verbs._projects import listed
from callboard.verbs._registry import Call, Nothing, verb


class ProjectsResult(Wire, kw_only=True):
    projects: list[Project]


@verb("projects/list", "anyone", repeatable=True, changes=False)
async def projects_list(call: Call, params: Nothing) -> ProjectsResult:
    """List the projects that are saved, those that a session is in, and those of the caller's window."""
    return ProjectsResult(projects=listed(call))
