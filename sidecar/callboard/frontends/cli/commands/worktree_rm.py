from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    stays = f" The branch {result['branch']} stays." if result["branch"] else ""
    had = f" It had {'; '.join(result['dropped'])}." if result.get("dropped") else ""
    return safe(f"Removed {result['path']}.{had}{stays}")
