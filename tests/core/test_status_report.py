import base64
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.core.status_report import Report, apply, parse


def encoded(text):
    return base64.b64encode(text.encode())


def test_a_whole_report():
    body = b"state=blocked:kind=question:app=x:progress=40:id=a/b:title=%b:msg=%b" % (
        encoded("T"),
        encoded("é: ?"),
    )
    assert parse(body) == Report(
        state="blocked", kind="question", app="x", progress=40, id="a/b", title="T", msg="é: ?"
    )


def test_unknown_keys_and_malformed_pairs_are_skipped():
    assert parse(b"future=1:nonsense::state=done:progress=101:kind=other") == Report(state="done")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "not a state"),
        (b"state=asleep", "not a state"),
        (b"state=idle:id=a//b", "not an id"),
        (b"state=idle:id=", "not an id"),
        (b"state=idle:msg=!!", "base64"),
        (b"state=idle:msg=/w==", "UTF-8"),
        (b"state=idle:title=" + encoded("a\x1bb"), "control"),
        (b"state=idle:app=\x01", "control"),
        (b"state=idle:x=" + b"y" * 4096, "4096"),
    ],
)
def test_a_bad_report_is_dropped_with_the_reason(body, reason):
    with pytest.raises(ValueError, match=reason):
        parse(body)


def test_clear_removes_a_record_with_all_beneath_it():
    records = {}
    for path in ("", "a", "a/b", "ab"):
        apply(records, Report(state="working", id=path))
    apply(records, Report(state="clear", id="a"))
    assert list(records) == ["", "ab"]
    apply(records, Report(state="clear"))
    assert records == {}


@given(
    st.lists(
        st.sampled_from([b"state=idle", b"msg=", b"id=", b"progress=", b":", b"="]) | st.binary(max_size=5)
    )
)
def test_any_bytes_are_a_report_or_a_reason(parts):
    with contextlib.suppress(ValueError):
        assert parse(b"".join(parts)).state == "idle"
