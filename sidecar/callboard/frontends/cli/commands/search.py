from callboard.frontends.cli.commands._forms import remark_on_indexing
from callboard.frontends.cli.output import fitted, safe, short, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    remark_on_indexing(result)
    rows = [
        [
            hit["made"]["kind"] if hit["made"] else hit["kind"],
            safe(hit["sessionId"] or hit["conversationId"]),
            safe(short(hit["title"], 40)),
            safe(hit["snippet"]),
        ]
        for hit in result["hits"]
    ]
    return fitted(table([["KIND", "ID", "TITLE", "MATCH"], *rows])) if rows else "Nothing was found."
