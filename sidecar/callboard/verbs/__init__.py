"""One file for each verb: its types, its help and its handler. The folder is the registry.

The command line, the OpenRPC document, the TypeScript types and the reference page all follow from it; run
`scripts/generate` after a change.
"""

import importlib
import pkgutil

from callboard.verbs._registry import VERBS as VERBS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
