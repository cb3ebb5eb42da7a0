"""A folder for each harness. Nothing outside its folder names one.

A folder holds `harness.toml`, in the format that users write in `config.toml`. For what data can't say, it
may define a subclass of `base.Driver` as `DRIVER`. Its `reader.py` and `headless.py` are found by name.
"""

import importlib
from pathlib import Path
from types import ModuleType


def modules_named(name: str) -> dict[str, ModuleType]:
    """By harness, for each folder that has such a module."""
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob(f"*/{name}.py"))
    return {folder: importlib.import_module(f"{__name__}.{folder}.{name}") for folder in folders}
