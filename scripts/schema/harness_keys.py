"""The keys of a harness as a page of the manual, from the classes and comments of `harnesses/spec.py`."""

import ast
import inspect
import itertools

from callboard.harnesses import spec
from schema.markdown import code, table

_INTRODUCTION = """\
# Harness keys

Written by `scripts/generate` from `harnesses/spec.py`.
[Your own harness](harnesses.md#your-own) has an example.
"""
_SECTIONS: dict[str, type] = {
    "`[harness.NAME]`": spec.Spec,
    "Every rule": spec.Rule,
    "`title` and `screen` rules": spec.StateRule,
    "`failure` rules": spec.FailureRule,
    "`dialog` rules": spec.DialogRule,
    "A dialog's `choices`": spec.ChoiceRule,
}


def page() -> str:
    lines = [_INTRODUCTION]
    for heading, section in _SECTIONS.items():
        lines += [f"## {heading}", "", inspect.getdoc(section) or "", ""]
        lines += table(["Key", "Default", "Meaning"], _keys(section))
    return "\n".join(lines)


def _keys(section: type) -> list[list[str]]:
    source = inspect.getsource(section)
    rows = []
    for field in ast.walk(ast.parse(source)):
        if isinstance(field, ast.AnnAssign):
            name = ast.unparse(field.target)
            above = map(str.strip, reversed(source.splitlines()[: field.lineno - 1]))
            comment = [line[2:] for line in itertools.takewhile(lambda line: line.startswith("#"), above)]
            if not comment:
                raise SystemExit(f"{section.__name__}.{name} needs a comment above it, for the manual.")
            rows.append([code(name), _default(field.value), " ".join(reversed(comment))])
    return rows


def _default(value: ast.expr | None) -> str:
    if value is None:
        return "Required"
    return code(ast.unparse(value).replace("True", "true")) if ast.literal_eval(value) else ""
