"""One command, from its call to its exit status."""

import argparse
import json
from typing import Any

from callboard.frontends.cli.registry import part_of
from callboard.rpc.request import Request
from callboard.rpc.schema import Schema
from callboard.system.home import Home


class Run:
    """One command, as it was given."""

    def __init__(self, method: Schema, params: dict[str, Any], given: argparse.Namespace) -> None:
        self.home, self.method, self.params, self.given = Home(), method, params, given

    def call(self) -> Any:
        return Request(self.home, self.method, self.params).result()

    def show(self, result: Any) -> int:
        if self.given.json:
            print(json.dumps(result, ensure_ascii=False))
        elif (form := part_of(self.method["name"], "show")) and (text := form(result)):
            print(text)
        if result.get("failures"):
            return 1
        return 3 if result.get("delivery") == "unconfirmed" else 0
