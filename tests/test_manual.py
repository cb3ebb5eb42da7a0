"""The manual holds together, and names only commands, options and settings that exist."""

import functools
import json
import re
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
import pytest
from markdown_it import MarkdownIt

from callboard import config
from callboard.frontends.cli import arguments, main, overview
from callboard.harnesses.catalogue import Catalogue
from callboard.rpc import schema

ROOT = Path(__file__).resolve().parents[1]
MANUAL = set(ROOT.glob("docs/**/*.md"))
CONTENTS = ROOT / "docs/README.md"
PAGES = [*ROOT.glob("*.md"), *MANUAL, ROOT / "sidecar/callboard/frontends/cli/skill.md"]
MANIFEST = json.loads((ROOT / "package.json").read_text("utf-8"))["contributes"]
# Up to the program's own arguments, a comment, or whatever else the shell would take.
COMMAND = re.compile(r"(?m)(?:^|[(&|] ?)callboard ([a-z].*?)(?= -- |  #| [&|<>]|\)$|$)")

every_page = pytest.mark.parametrize(
    "page", sorted(PAGES), ids=lambda page: page.relative_to(ROOT).as_posix()
)


@functools.cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or []))]


def anchors(page):
    """As GitHub makes them of the headings."""
    parts = tokens(page)
    headings = (parts[at + 1].content for at, token in enumerate(parts) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each as the file and the anchor that it leads to."""
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    local = (url for url in map(urlsplit, filter(None, targets)) if not url.scheme)
    return [((page.parent / unquote(url.path or page.name)).resolve(), url.fragment) for url in local]


def examples(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


@every_page
def test_its_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists(), file
        assert not anchor or anchor in anchors(file), f"{file.name}#{anchor}"


def test_the_contents_list_every_page():
    assert MANUAL - {file for file, _ in links(CONTENTS)} == {CONTENTS}


def test_the_readme_leads_to_the_contents_and_every_guide():
    guides = {page for page in MANUAL if page.parent.name == "guides"}
    assert guides and {CONTENTS, *guides} <= {file for file, _ in links(ROOT / "README.md")}


def test_the_editors_commands_that_it_names_exist():
    titles = {command["title"] for command in MANIFEST["commands"]}
    bold = re.findall(r"\*\*(.+?)\*\*", "".join(page.read_text("utf-8") for page in MANUAL))
    named = {text.removeprefix("Callboard: ") for text in bold if re.search("^Callboard: |…$", text)}
    assert named and named <= titles


@every_page
def test_its_commands_and_their_options_exist(page):
    code = [*examples(page, "sh"), *(token.content for token in tokens(page) if token.type == "code_inline")]
    for line in COMMAND.findall("\n".join(code)):
        words = re.sub(r""""[^"]*"|'[^']*'""", "TEXT", line).split()
        if found := main.find(words):
            method, rest = found
            usage = arguments.parser_for(method).format_help()
            for option in re.findall(r"--[a-z-]+", " ".join(rest)):
                assert re.search(rf"{option}(?![\w-])", usage), f"{option} in `callboard {line}`"
        else:
            assert len(words) == 1 and overview.members(words[0], schema.commands()), f"`callboard {line}`"


@every_page
def test_its_settings_load(page):
    for text in examples(page, "toml"):
        Catalogue(config.parse(page, text).harness)


def test_the_defaults_are_all_there_and_true():
    defaults = msgspec.to_builtins(config.Config())
    del defaults["grant"], defaults["harness"]
    assert tomllib.loads(examples(ROOT / "docs/reference/configuration.md", "toml")[0]) == defaults
