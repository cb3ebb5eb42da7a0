from typing import Annotated

from callboard.calls.params import AskKey, Params, about
from callboard.calls.prompting import is_for_a_harness
from callboard.calls.verb import Call, Group, Verb
from callboard.core.answers import Loose, fitted, words_by_question
from callboard.core.model import Delivery
from callboard.core.param_roles import ParamRole
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.lead.preview import Preview
from callboard.sessions import answering
from callboard.sessions.tasks import to_its_end
from callboard.sources.source import Operation, RemoteCall

_FORM = 'For a form, by question id: {"1": "2", "2": ["1", "3"], "3": {"text": "Free words"}}.'


class AnswerParams(Params, kw_only=True):
    key: AskKey
    choice: Annotated[
        list[str],
        about("A choice's id; several where the ask allows.", metavar="ID", many=True),
        ParamRole.RECORDED,
    ] = []
    text: Annotated[
        str, about("Alone, a free answer. Beside `deny` or `revise`, the reason."), ParamRole.PROMPT
    ] = ""
    answers: Annotated[dict[str, Loose], about(_FORM, metavar="JSON")] = {}


class AnswerResult(Wire, kw_only=True):
    delivery: Delivery


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    try:
        return await remote.send()
    except Refusal as refusal:
        if refusal.code != "link_lost":
            raise
        return AnswerResult(delivery="unconfirmed")


def _reaches_input_box(call: Call, params: AnswerParams) -> bool:
    """What answers a real question never does, and may well be a path."""
    session = call.board.sessions.get(call.target or "")
    ask = session.state.asks.open.get(params.key) if session else None
    return is_for_a_harness(call, params) and not (ask and ask.origin in ("request", "screen"))


async def _preview(call: Call, params: AnswerParams, preview: Preview) -> None:
    """Ids say nothing without their ask."""
    session = call.board.sessions.find_ask(params.key)
    content = session.state.asks.open[params.key].content
    call.caller.require_may_answer(session, content)
    given = fitted(content, params.choice, params.text, params.answers)
    questions = [question.text for question in content.questions] or [content.text]
    replies = zip(questions, words_by_question(content, given), strict=True)
    preview.facts["which says"] = "\n".join(f"{question} → {', '.join(words)}" for question, words in replies)


@Verb(
    "answer",
    "owner",
    Group.ASKS,
    remotely=_remotely,
    reaches_input_box=_reaches_input_box,
    preview=_preview,
    operation=Operation.ANSWER,
)
async def answer(call: Call, params: AnswerParams) -> AnswerResult:
    """Answer an ask, once. One that is no longer open is refused as `stale_ask`."""
    session = call.board.sessions.find_ask(params.key)
    content = session.state.asks.open[params.key].content
    call.caller.require_may_answer(session, content)
    if call.parts.agents_cli.asked(session, params.key):
        return AnswerResult(delivery=await call.parts.agents_cli.answer_here(session, params))
    given = fitted(content, params.choice, params.text, params.answers)
    return AnswerResult(
        delivery=await to_its_end(answering.answer(session, call.board.store, params.key, given))
    )
