"""The base of every type that is JSON."""

from typing import Any

import msgspec
from msgspec import structs


class Wire(msgspec.Struct, rename="camel", kw_only=True):
    """Anything that travels or is stored as JSON."""


def given_fields(params: msgspec.Struct) -> list[tuple[structs.FieldInfo, Any]]:
    """The fields that differ from their defaults, with their values."""
    return [
        (field, value)
        for field in structs.fields(params)
        if (value := getattr(params, field.name))
        != (field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
    ]
