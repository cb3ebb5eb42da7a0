"""Writing a file whole. Clients import this too, so it stays light."""

import os
from pathlib import Path

from callboard.system.files import replace


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, never a part. Nothing is written if nothing would change."""
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.chmod(mode)
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
