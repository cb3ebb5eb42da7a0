"""Screens that wait, and that no rule knows."""

import pytest

from callboard.harnesses import lists

RULER = "▔" * 40


def read(screen):
    return lists.read([line.rstrip() for line in screen.split("\n")])


def labels(content):
    return [choice.label for choice in content.choices]


def test_a_numbered_list_has_its_title_descriptions_and_pointer():
    content = read(f"""\
❯ an earlier prompt
{RULER}
  Choose a size
  It can be changed later.

    1. Small    Fits anywhere, even
                in a pocket
  ❯ 2. Large    Holds more

  enter to save · esc to cancel""")
    assert (content.text, content.detail, content.pointer) == (
        "Choose a size",
        "It can be changed later.",
        "2",
    )
    assert [(each.label, each.description) for each in content.choices] == [
        ("Small", "Fits anywhere, even in a pocket"),
        ("Large", "Holds more"),
    ]


def test_a_scrolled_list_in_a_frame_leaves_out_its_preview():
    content = read("""\
╭──────────────────────────────────────────╮
│ > Choose a colour         Preview        │
│ ▲                         ┌────────────┐ │
│    9. Red                 │ 1 sample   │ │
│ ● 10. Green               └────────────┘ │
│ ▼                                        │
╰──────────────────────────────────────────╯""")
    assert (content.text, labels(content), content.pointer) == ("Choose a colour", ["Red", "Green"], "10")


@pytest.mark.parametrize("marks", [("❯", " "), (" ", "❯")])
def test_items_that_empty_rows_part_are_the_same_wherever_the_pointer_is(marks):
    screen = f"{RULER}\n  Go back\n\n  {{}} first\n    no changes\n\n  {{}} (now)\n\n  enter to continue"
    assert labels(read(screen.format(*marks))) == ["first", "(now)"]


def test_a_screen_with_a_hint_and_no_list_has_no_choices():
    content = read(f"❯ /find\n{RULER}\n  Find\n\n  Nothing yet\n\n  esc to close")
    assert (content.text, content.choices) == ("Find", [])


def test_a_text_field_is_no_list_and_an_icon_is_no_title():
    content = read(" ?  Which folder\n\n > src\n\n enter to add")
    assert (content.text, content.choices) == ("Which folder", [])


def test_a_countdown_does_not_make_another_ask():
    one, other = (read(f" Going on in {left}s\n\n ❯ Now\n   Never") for left in (9, 8))
    assert one.identity == other.identity


def test_ticks_that_no_hint_explains_are_left_to_the_terminal():
    assert read(" Which?\n\n ❯ [x] One\n   [ ] Two").choices == []


@pytest.mark.parametrize(
    "screen",
    [
        "❯ a prompt\n  of two lines\n\n● A reply\n  of two lines",
        "❯ /clear\n  ⎿ (no content)",
        "Steps:\n1. Build\n2. Test",
        "Working (esc to interrupt)",
        "",
    ],
)
def test_a_conversation_is_no_list(screen):
    assert read(screen) is None
