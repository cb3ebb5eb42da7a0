"""The two of LSP's types that pygls's JSON-RPC layer uses. Import this before pygls.

pygls imports all 554, and generating their methods would be a third of the sidecar's start. The rest are left
as bare classes, which nothing here creates.
"""

import attrs

_IN_USE = ("CancelParams", "ResponseError")
_define = attrs.define

attrs.define = lambda cls: _define(cls) if cls.__name__ in _IN_USE else cls  # type: ignore[assignment]
try:
    from lsprotocol.types import CANCEL_REQUEST, CancelParams
finally:
    attrs.define = _define

__all__ = ["CANCEL_REQUEST", "CancelParams"]
