from typing import Annotated

from msgspec import Meta

from callboard.calls.params import Environment, Here, Params, about
from callboard.calls.starting import UsualArgs
from callboard.calls.verb import Call, Group, Verb, notification
from callboard.core.param_roles import ParamRole
from callboard.errors import Refusal
from callboard.lead.conversation_log import LeadConversation
from callboard.projects.saved_projects import Project

notification("lead/changed")(LeadConversation)


class OnLead(Params, kw_only=True):
    project: Annotated[
        str | None, about("A name, an id or a path. The default is the one you are in."), ParamRole.PROJECT
    ] = None
    cwd: Here = ""


class LeadParams(OnLead, kw_only=True):
    text: Annotated[str, Meta(max_length=50_000), about("What to say to it.", positional=True)] = ""
    usual_args: UsualArgs = {}
    env: Environment


class LeadShowParams(OnLead, kw_only=True):
    watch: Annotated[bool, about("Send `lead/changed`, for all projects, from now on.", hidden=True)] = False


@Verb("lead", "person", Group.PROJECTS, runs="here", for_views=True)
async def lead(call: Call, params: LeadParams) -> LeadConversation:
    """Talk to a project's Lead, which reads the board and acts on it as you confirm.

    The call returns as the turn begins. The command follows the turn, or with no text shows the conversation.
    """
    project = _project(call, params)
    if not params.text.strip():
        raise Refusal("bad_params", "There is nothing to say to the Lead: the text is empty.")
    await call.parts.leads.say(project, params.text, params.env, params.usual_args)
    return call.parts.leads.conversation_log(project.id).whole()


@Verb("lead/show", "person", Group.PROJECTS, changes=False, runs="here", for_views=True)
async def lead_show(call: Call, params: LeadShowParams) -> LeadConversation:
    """Show the conversation with a project's Lead."""
    leads, project = call.parts.leads, _project(call, params)
    if params.watch:
        call.client.subscribe(leads.listeners, lambda news: call.client.notify("lead/changed", news))
    return leads.conversation_log(project.id).whole()


@Verb("lead/interrupt", "person", Group.PROJECTS, runs="here", for_views=True, prints="The Lead is at rest.")
async def lead_interrupt(call: Call, params: OnLead) -> LeadConversation:
    """End the Lead's turn, if it is in one. What waits for Confirm is not done."""
    leads, project = call.parts.leads, _project(call, params)
    await leads.interrupt(project.id)
    return leads.conversation_log(project.id).whole()


@Verb(
    "lead/clear",
    "person",
    Group.PROJECTS,
    runs="here",
    for_views=True,
    prints="The conversation is forgotten.",
)
async def lead_clear(call: Call, params: OnLead) -> LeadConversation:
    """End the Lead's turn, and forget the conversation with it."""
    leads, project = call.parts.leads, _project(call, params)
    await leads.interrupt(project.id)
    (conversation_log := leads.conversation_log(project.id)).clear()
    return conversation_log.whole()


def _project(call: Call, params: OnLead) -> Project:
    for row in call.board.feed.sessions():
        if row.place.project == params.project and params.project.startswith(f"{row.host}:"):
            message = f"That project is on {row.host}, and so is its Lead."
            raise Refusal("not_supported", message, hint="Run `callboard lead` there.")
    project = call.project(params.project, params.cwd)
    call.parts.leads.conversation_log(project.id).now.project_name = project.name
    return project
