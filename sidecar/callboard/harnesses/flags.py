"""Reading a harness's command line, whose grammar we know only in outline."""

# A flag with the words that follow it.
Option = tuple[str, ...]


def options(args: list[str]) -> list[Option]:
    """`--flag=value` reads as `--flag value`."""
    return [
        (*(first.split("=", 1) if first.startswith("--") else [first]), *rest)
        for first, *rest in as_written(args)
    ]


def as_written(args: list[str]) -> list[list[str]]:
    """Each flag with the words that follow it. Words before the first flag come as one group."""
    found: list[list[str]] = []
    for arg in args:
        if arg.startswith("-") or not found:
            found.append([])
        found[-1].append(arg)
    return found


def has(args: list[str], *flags: str) -> bool:
    return any(arg.partition("=")[0] in flags for arg in args)


def value(args: list[str], *flags: str) -> str | None:
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        flag, equals, given = arg.partition("=")
        if flag in flags:
            return given if equals else following
    return None


def has_run(args: list[str], run: str) -> bool:
    """Whether these words stand in a row."""
    words = tuple(run.split())
    flat = [word for option in options(args) for word in option]
    return any(tuple(flat[start : start + len(words)]) == words for start in range(len(flat)))
