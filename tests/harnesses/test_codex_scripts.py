"""What can be known of a script without running it, and the dialogs that can't be raised here."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.harnesses import rules
from callboard.harnesses.catalogue import Catalogue
from callboard.harnesses.codex import approvals, code_mode


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        (
            r"""await tools.exec_command({'cmd': 'it\'s \x41\u{42}\n', "n": f(1, [2]), ms: 1e3,})""",
            ["it's AB\n"],
        ),
        ("const cmd = `a $HOME \\${b}`; text((await tools.exec_command({cmd})).output)", ["a $HOME ${b}"]),
        ("// tools.exec_command({cmd: 'no'})\nawait tools.apply_patch(String.raw`a\\n`)", ["a\\n"]),
        ('await Promise.all([tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})])', ["a", "b"]),
        ('const r = await tools.exec_command({cmd: "a", cmd: "b"}); text(`${r.output}`)', ["b"]),
    ],
)
def test_commands_that_are_written_out(source, commands):
    script = code_mode.parse(source)
    assert script.is_written_out and [call.command for call in script.calls] == commands


@pytest.mark.parametrize(
    "source",
    [
        'tools.exec_command({cmd: "a" + b})',
        "tools.exec_command({cmd: `a ${b}`})",
        'tools.exec_command({cmd: "a", ...more})',
        'tools.exec_command({cmd: "a", [name]: "b"})',
        'tools.exec_command({cmd: "a", get cmd() { return b }})',
        'tools.exec_command({cmd: "a", "\\x63md": b})',
        'let cmd = "a"; cmd += b; tools.exec_command({cmd})',
        'const cmd = "a"\n+ b; tools.exec_command({cmd})',
        'const cmd = "a"; list.map(cmd => tools.exec_command({cmd}))',
        'const run = tools.exec_command; run({cmd: b}); tools.exec_command({cmd: "a"})',
        'tools["exec_command"]({cmd: b}); tools.exec_command({cmd: "a"})',
        'text(`${await tools.exec_command({cmd: b})}`); tools.exec_command({cmd: "a"})',
        'x = /"/; tools.exec_command({cmd: b}); /"/; tools.exec_command({cmd: "a"})',
        'eval(b); tools.exec_command({cmd: "a"})',
        "tools.apply_patch(" + "[" * 5000,
    ],
)
def test_commands_that_may_be_computed(source):
    assert not code_mode.parse(source).is_written_out


@given(st.text(min_size=1), st.booleans())
def test_any_text_comes_back_from_its_literal(text, only_ascii):
    (call,) = code_mode.parse(f"tools.apply_patch({json.dumps(text, ensure_ascii=only_ascii)})").calls
    assert call.command == text


@given(st.lists(st.sampled_from(["tools.f(", "const a =", *"a{}[]():,;'\"`\\/$", "..."])).map("".join))
def test_a_broken_script_has_no_more_calls_than_it_names(source):
    assert len(code_mode.parse(source).calls) <= source.count("tools.f(")


def test_the_choices_of_a_request_for_the_network():
    """Codex raises it only for a host other than this machine. The words are those in its binary."""
    screen = """\
  Do you want to approve network access to "example.com"?

  Reason: Not on the list

› 1. Yes, just this once (y)
  2. Yes, and allow this host for this conversation (a)
  3. Yes, and allow this host in the future (p)
  4. No, and block this host in the future (d)
  5. No, and tell Codex what to do differently (esc)

  Press enter to confirm or esc to cancel"""
    screen = screen.split("\n")
    shown = rules.read(Catalogue({}).get("codex").spec, rules.View("", screen, screen.__getitem__)).dialog
    content = approvals.complete(shown, [], "\n".join(screen), "/", 0)
    assert content.text == 'Approve network access to "example.com": Not on the list'
    assert content.keys == {
        "allow": "1",
        "allow-always": "2",
        "allow-forever": "3",
        "deny-always": "4",
        "deny": "\x1b",
    }
