"""The base of every type that is JSON."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import structs

T = TypeVar("T")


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


def decode_leniently(data: msgspec.Raw | str, shape: type[T], stand_ins: Mapping[str, object] = {}) -> T:
    """For another program's object. A field of the wrong type gets its stand-in, or else its default."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        if not (at := re.search(r" - at `\$\.(\w+)[^`]*`$", str(error))):
            raise
    fields: dict[str, Any] = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    del fields[name := at[1]]
    if name in stand_ins:
        fields[name] = stand_ins[name]
    unused = {other: value for other, value in stand_ins.items() if other != name}
    return decode_leniently(msgspec.Raw(msgspec.json.encode(fields)), shape, unused)
