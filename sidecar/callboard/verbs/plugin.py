from callboard.errors import Refusal
from callboard.sessions.session import LiveSession
from callboard.terminal import processes
from callboard.verbs._registry import Call, Done, Nothing, Verb

# In a session's memo: the pid that its plugin runs in.
_PLUGIN_PID = "plugin_pid"


@Verb("plugin", "anyone", quiet=True)
async def plugin(call: Call, params: Nothing) -> Done:
    """Connect the plugin that Callboard gave a harness at its launch. Only that harness's process may.

    After the reply, the connection carries that plugin's own messages.
    """
    session, pid = call.caller.session, call.client.pid
    if not (session and pid and session.harness.has_plugin and _is_harness(session, pid)):
        raise Refusal("not_harness", "Only the process of a harness that was given a plugin may connect it.")
    session.record.memo[_PLUGIN_PID] = str(pid)
    session.changed()
    call.client.switch_to_frames(session.harness.serve_plugin)
    return Done()


def _is_harness(session: LiveSession, pid: int) -> bool:
    """Behind a wrapper, it is the first in the session to call, which it does before it runs anything."""
    if session.tracker.exited or (root := session.record.process) is None:
        return False

    def is_inside(each: int) -> bool:
        return each == root.pid or bool(processes.ancestors(each, up_to=root.pid))

    first = int(session.record.memo.get(_PLUGIN_PID, pid))
    return is_inside(pid) and (pid in (root.pid, first) or not is_inside(first))
