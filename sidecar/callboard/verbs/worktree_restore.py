from callboard.projects.placing import restore_worktree
from callboard.sessions.tasks import to_its_end
from callboard.verbs import _starting as starting
from callboard.verbs._registry import Call, Environment, Group, OneSession, OnSession, Verb


class RestoreWorktreeParams(OnSession, kw_only=True):
    env: Environment


@Verb("worktree/restore", "person", Group.PROJECTS)
async def worktree_restore(call: Call, params: RestoreWorktreeParams) -> OneSession:
    """Make a session's worktree again from its branch, in the same folder, so that it can be resumed."""
    starting.take_surroundings(call, params.env, None)
    session = call.session(params.session)
    await to_its_end(restore_worktree(call.parts.projects, session, params.env))
    return OneSession(session=call.board.row(session))
