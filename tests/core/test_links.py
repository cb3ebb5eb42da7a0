"""A link says only what can be shown, and a malformed one is refused with its cause."""

import base64
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.errors import Refusal
from callboard.sessions import links

WORDS = st.text(st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"]), min_size=1, max_size=40)


def followed(link: str):
    """As an editor hands it over."""
    parts = urlsplit(link)
    return links.parse(unquote(parts.path), unquote(parts.query))


def data(content: bytes) -> str:
    return "p=" + base64.urlsafe_b64encode(content).decode()


@given(st.builds(links.NewSession, prompt=WORDS, cwd=WORDS, name=WORDS))
def test_a_new_session_survives_the_editors_decoding(new):
    assert followed(links.to_new("vscode", new) + "&windowId=3") == new


def test_an_id_of_another_machine_survives_too():
    assert followed(links.to_target("vscode", "ask", "me@box #2:ab-1")) == ("ask", "me@box #2:ab-1")


@pytest.mark.parametrize(
    ("path", "query", "cause"),
    [
        ("", "", "A link ends in"),
        ("/session/", "", "A link ends in"),
        ("/answer/key", "choice=allow", 'open "/answer/key"'),
        ("/session/" + "x" * 1_000_000, "", "A link ends in"),
        ("/new/more", data(b"{}"), "A link ends in"),
        ("/new", "", "needs one `p=`"),
        ("/new", f"{data(b'{}')}&{data(b'{}')}", "needs one `p=`"),
        ("/new", 'p={"prompt":"x"}', "not base64url"),
        ("/new", "p=e", "can't be read"),
        ("/new", data(b'{"prompt": "cut sho'), "truncated"),
        ("/new", data(b"[]"), "Expected `object`"),
        ("/new", data(b'{"prompt": 7}'), "prompt"),
        ("/new", data(b'{"prompt": "\xff"}'), "can't be read"),
        ("/new", data(b'{"prompt": "\\ud800"}'), "can't be read"),
        ("/new", data(b'{"args": ["--yolo"]}'), "unknown field `args`"),
        ("/new", data(b'{"prompt": "a\\u001b[201~\\r"}'), "U+001B"),
        ("/new", data(b'{"cwd": "/a\\nName: b"}'), "U+000A"),
        ("/new", data(b'{"prompt": "%b"}' % (b"x" * 1_000_000)), "at most 2000 characters"),
        ("/new", data(b'{"prompt": "hi%brm -r"}' % (b"\\n" * 50)), "on 20 lines"),
    ],
    ids=lambda value: value[:24],
)
def test_a_malformed_link_is_refused_with_its_cause(path, query, cause):
    with pytest.raises(Refusal) as refused:
        links.parse(path, query)
    assert refused.value.code == "bad_link"
    assert cause in str(refused.value)
    assert len(str(refused.value)) < 250


def test_what_a_model_would_read_and_a_person_would_not_see_is_spelt_out():
    hidden = "é漢\u202e\u200b\U000e0041\U000e0100\u3164\n"
    assert links.spelt_out(hidden) == "é漢<U+202E><U+200B><U+E0041><U+E0100><U+3164>\n"
