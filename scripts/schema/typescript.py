"""The OpenRPC document as TypeScript types."""

import json

from schema.openrpc import Schema, name_of

_SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return name_of(schema)
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(type_of, schema["anyOf"]))
    if schema.get("type") == "array":
        item = type_of(schema["items"])
        return f"({item})[]" if " | " in item else f"{item}[]"
    if schema.get("type") == "object":
        return f"Record<string, {type_of(schema.get('additionalProperties', {}))}>"
    return _SCALARS.get(schema.get("type", ""), "unknown")


def module(document: Schema) -> str:
    lines = ["// Written by scripts/generate from the verb registry. Don't edit.", ""]
    for name, schema in document["components"]["schemas"].items():
        lines += _comment(schema, "")
        if not schema["properties"]:
            lines += [f"export type {name} = Record<string, never>;", ""]
            continue
        lines.append(f"export interface {name} {{")
        for key, field in schema["properties"].items():
            lines += [*_comment(field, "  "), f"  {_field(key, field, key in schema['required'])}"]
        lines += ["}", ""]
    lines += [f"export type FeedEvent = {type_of(document['x-notifications']['feed/event'])};", ""]
    lines.append("export interface Verbs {")
    for method in document["methods"]:
        fields = " ".join(
            _field(param["name"], param["schema"], param["required"]) for param in method["params"]
        )
        lines += [
            *_comment(method, "  "),
            f"  {json.dumps(method['name'])}: {{",
            f"    params: {f'{{ {fields} }}' if fields else 'Record<string, never>'};",
            f"    result: {type_of(method['result']['schema'])};",
            "  };",
        ]
    lines += ["}", "", "export interface Notifications {"]
    lines += [
        f"  {json.dumps(name)}: {type_of(schema)};" for name, schema in document["x-notifications"].items()
    ]
    lines += [
        "}",
        "",
        "/** The verbs that a view may call, with the names of their parameters. */",
        "export const FOR_VIEWS = {",
    ]
    lines += [
        f"  {json.dumps(method['name'])}: {json.dumps([param['name'] for param in method['params']])},"
        for method in document["methods"]
        if method["x-views"]
    ]
    return "\n".join([*lines, "};", ""])


def _field(name: str, schema: Schema, required: bool) -> str:
    return f"{name}{'' if required else '?'}: {type_of(schema)};"


def _comment(schema: Schema, indent: str) -> list[str]:
    return [f"{indent}/** {' '.join(schema['description'].split())} */"] if schema.get("description") else []
