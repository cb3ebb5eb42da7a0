from callboard.frontends.cli.registry import runs
from callboard.frontends.cli.run import Run


@runs("mcp")
def run(run: Run) -> int:
    # The SDK takes a second to import, which help and completion must not pay.
    import anyio

    from callboard.frontends.mcp.server import Tools

    anyio.run(Tools(run.home).serve)
    return 0
