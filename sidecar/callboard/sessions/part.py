"""Something that works beside the board for as long as the sidecar runs."""


class Part:
    """It is made before the stored sessions are loaded, so it can listen from the start."""

    async def run(self) -> None:
        """Started once clients are served. No client waits for it."""

    def is_needed(self) -> bool:
        """Whether the sidecar must stay, even with no client and no session."""
        return False

    def leave(self) -> None:
        """The process is about to exit without unwinding. After a crash, this is not called."""
