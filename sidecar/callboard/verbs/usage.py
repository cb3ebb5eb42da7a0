from sqlite3 import Connection

from callboard.core.usage import Spent, Usage
from callboard.history import spending
from callboard.history.scope import Scope
from callboard.history.spending import grouped, summed
from callboard.sessions.accounts import USUAL
from callboard.verbs._conversations import Within, scope_of
from callboard.verbs._registry import Call, Group, Verb


class UsageParams(Within, kw_only=True):
    pass


@Verb("usage", "anyone", Group.CONVERSATIONS, repeatable=True, changes=False)
async def usage(call: Call, params: UsageParams) -> Usage:
    """Sum tokens and cost by day, project and account, and show the rate limits that harnesses report."""
    history, scope = call.parts.history, await scope_of(call, params)
    progress = await history.catch_up()
    names = {
        (each.harness, each.folder): each.name
        or (each.folder if call.board.accounts.variables(each, {}) else None)
        for each in call.board.accounts.all()
    }
    result = await history.query(_usage, call, scope, names)
    result.windows += spending.windows_of(call.board.sessions.values(), scope.harness)
    result.indexing = progress is not None
    return result


def _usage(database: Connection, call: Call, scope: Scope, names: dict[tuple[str, str], str | None]) -> Usage:
    shares = spending.shares(database, scope)
    project_of = {cwd: cwd and call.parts.projects.id_of(cwd) for cwd in {share.cwd for share in shares}}
    days = grouped(shares, lambda share: share.day)
    projects = grouped(shares, lambda share: project_of[share.cwd])
    accounts = grouped(shares, lambda share: (share.harness, share.account))
    windows = spending.windows(database, scope.harness)
    for window in windows:
        window.account = names.get((window.harness, window.account or ""))
    return Usage(
        total=summed("", shares),
        days=[summed(day, some) for day, some in sorted(days.items())],
        projects=_largest_first([summed(project, some) for project, some in projects.items()]),
        accounts=_largest_first(
            [summed(names.get(key) or USUAL, some, key[0]) for key, some in accounts.items()]
        ),
        windows=windows,
    )


def _largest_first(spent: list[Spent]) -> list[Spent]:
    return sorted(spent, key=lambda each: -each.tokens.total)
