from typing import Annotated

from callboard.core.found import Conversations
from callboard.core.text import shortened
from callboard.history import finding, words
from callboard.verbs._conversations import Limit, Within, scope_of
from callboard.verbs._registry import Call, Group, Verb, about

# Of each conversation's latest prompt and reply. `log` has them whole.
WORDS = 200


class HistoryParams(Within, kw_only=True):
    query: Annotated[
        str,
        about(
            'Words that it must all have. "Quote" a phrase; end a word with * for its start.', positional=True
        ),
    ] = ""
    limit: Annotated[Limit, about("The most to list.", metavar="N")] = 50


@Verb("history", "anyone", Group.CONVERSATIONS, repeatable=True, changes=False)
async def history(call: Call, params: HistoryParams) -> Conversations:
    """List or search every conversation on this machine, newest first."""
    history, scope = call.parts.history, await scope_of(call, params)
    progress = await history.catch_up()
    found, total = await history.query(finding.matching, words.terms_of(params.query), scope, params.limit)
    conversations = [each.conversation for each in history.placed(found)]
    for each in conversations:
        each.request, each.last_words = shortened(each.request, WORDS), shortened(each.last_words, WORDS)
    warnings = [*history.warnings, *await history.query(finding.damage)] if call.reach.is_everything else []
    return Conversations(
        conversations=conversations,
        total=total,
        indexing=progress is not None,
        progress=progress,
        warnings=warnings,
    )
