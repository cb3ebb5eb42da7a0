"""What the sidecar and its indexer say to each other, a line of JSON each."""

import msgspec


class Root(msgspec.Struct, frozen=True):
    """Where one account of a harness keeps its files."""

    harness: str
    account: str
    path: str


class Follow(msgspec.Struct, tag=True):
    """Index these roots, and nothing else."""

    roots: list[Root]


class CatchUp(msgspec.Struct, tag=True):
    """Answer once this conversation is read, and all the rest too unless that would take long."""

    id: int
    conversation: str = ""


class Rebuild(msgspec.Struct, tag=True):
    pass


Request = Follow | CatchUp | Rebuild


class Report(msgspec.Struct):
    # The ids of the `CatchUp`s that this answers, and the conversations that have changed.
    answers: list[int] = []
    changed: list[str] = []
    is_busy: bool = False
    read_bytes: int = 0
    total_bytes: int = 0
    warnings: list[str] = []
