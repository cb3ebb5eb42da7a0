import os
from pathlib import Path
from typing import Annotated

import callboard
from callboard.core.wire import Wire
from callboard.verbs._registry import Call, Group, Nothing, Verb, about

PACKAGE = os.fsencode(Path(callboard.__file__).resolve().parent).decode(errors="replace")


class Install(Wire, kw_only=True):
    """One copy of Callboard."""

    version: str
    path: Annotated[str | None, about("Its package's folder.")]
    pid: int | None


class VersionResult(Wire, kw_only=True):
    version: Annotated[str, about("On the command line its own, and otherwise the sidecar's.")]
    cli: Annotated[Install | None, about("The command line fills this in.")] = None
    sidecar: Annotated[Install | None, about("Null if none runs.")]


@Verb("version", "anyone", Group.CALLBOARD, changes=False, needs_identity=False, for_models=False)
async def version(call: Call, params: Nothing) -> VersionResult:
    """Name the command line that ran and the sidecar that answered. It starts none."""
    own = Install(version=callboard.__version__, path=PACKAGE, pid=os.getpid())
    return VersionResult(version=own.version, sidecar=own)
