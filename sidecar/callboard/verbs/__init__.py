"""A file for each verb or small group, with its types, help and handler. The folder is the registry.

The command line, the OpenRPC document, the TypeScript types and the reference page all follow from it; run
`scripts/generate` after a change.
"""

import importlib
import pkgutil

from callboard.calls.verb import VERBS as VERBS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
