"""A second install of the package, to damage or to give another version."""

import shutil
import sys

from support.tools import ROOT


def copy_source(source, target):
    """With its bytecode, less what another test is just writing."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.pyc.*"))


def copy_package(folder, edit=None):
    """Returns its command. An edit is a file of the package, some of its text, and what replaces that."""
    copy_source(ROOT / "sidecar" / "callboard", package := folder / "callboard")
    shutil.copy(ROOT / "shared-schema" / "openrpc.json", package / "rpc")
    if edit:
        path, old, new = edit
        source = (package / path).read_text()
        assert old in source
        (package / path).write_text(source.replace(old, new))
    return [sys.executable, "-I", str(package / "__main__.py")]
