"""The extension's manifest as a page of the manual."""

import json
from typing import Any

from schema.markdown import code, table

_INTRODUCTION = """\
# Commands, keys and settings of the extension

Written by `scripts/generate` from `package.json`. [The editor](editor.md) says how the views and tabs behave.

## Commands

In the palette, their titles begin with "Callboard:". On macOS, press Cmd for Ctrl.
"""


def page(manifest: dict[str, Any]) -> str:
    contributes = manifest["contributes"]
    lines = [_INTRODUCTION, *table(["Title", "Id", "Key"], _commands(contributes)), "## Settings", ""]
    for name, setting in contributes["configuration"]["properties"].items():
        lines += _setting(name, setting)
    colours = [[code(colour["id"]), colour["description"]] for colour in contributes["colors"]]
    return "\n".join([*lines, "## Theme colours", "", *table(["Colour", "Of"], colours)])


def _commands(contributes: dict[str, Any]) -> list[list[str]]:
    keys = {binding["command"]: binding["key"].title() for binding in contributes["keybindings"]}
    only_in_menus = {
        each["command"] for each in contributes["menus"]["commandPalette"] if each["when"] == "false"
    }
    return [
        [each["title"], code(each["command"]), keys.get(each["command"], "")]
        for each in contributes["commands"]
        if each["command"] not in only_in_menus
    ]


def _setting(name: str, setting: dict[str, Any]) -> list[str]:
    meaning = setting.get("markdownDescription") or setting["description"]
    facts = f"The default is {code(json.dumps(setting['default']))}."
    if setting.get("scope") == "machine":
        facts += " A workspace can't set it."
    values = zip(setting.get("enum", []), setting.get("enumDescriptions", []), strict=True)
    keys = setting.get("items", setting).get("properties", {})
    return [
        *(f"### {name}", "", meaning, "", facts, ""),
        *table(["Value", "Meaning"], [[code(value), text] for value, text in values]),
        *table(["Key", "Meaning"], [[code(key), each["description"]] for key, each in keys.items()]),
    ]
