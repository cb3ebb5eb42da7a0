"""Names sort as people sort them."""

from hypothesis import given
from hypothesis import strategies as st

from callboard.core.order import by_name


def test_case_accents_and_numbers_sort_as_a_person_would():
    names = [
        "2fa",
        "agent",
        "agent 2",
        "Agent 09",
        "agent 10",
        "agent 10b",
        "agent b",
        "Émile",
        "v1.9",
        "v1.10",
    ]
    assert sorted(names[5:] + names[:5], key=by_name) == names


@given(st.integers(0, 10**30), st.integers(0, 10**30))
def test_numbers_in_names_compare_as_numbers(first, second):
    assert (by_name(f"a{first}z") < by_name(f"a{second}z")) == (first < second)
