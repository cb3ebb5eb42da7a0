import pytest

from callboard.core.answers import Answer, Reply, fitted
from callboard.core.evidence import AskContent
from callboard.core.model import Choice, Question
from callboard.errors import Refusal

ONE, TWO = Choice(id="1", label="Red"), Choice(id="2", label="Blue")
PERMISSION = AskContent(
    kind="permission",
    text="?",
    choices=[Choice(id="allow", label="Yes"), Choice(id="deny", label="No", takes_text=True)],
)
FORM = AskContent.asking(
    [
        Question(id="1", text="Which?", choices=[ONE, TWO], free_text=True),
        Question(id="2", text="And?", choices=[ONE, TWO], multi_select=True),
    ]
)


def test_a_form_takes_ids_labels_and_free_words():
    expected = Answer(answers={"1": Reply(text="Green"), "2": Reply(choice=["2", "1"])})
    assert fitted(FORM, [], "", {"1": "Green", "2": ["Blue", "1"]}) == expected
    assert fitted(FORM, [], "", {"Which?": Reply(text="Green"), "And?": Reply(choice=["2", "1"])}) == expected


@pytest.mark.parametrize(
    ("content", "choice", "text", "answers", "cause"),
    [
        (PERMISSION, ["yes"], "", {}, "no choice 'yes'.*allow, deny"),
        (PERMISSION, ["allow", "deny"], "", {}, "Only one"),
        (PERMISSION, [], "", {}, "empty"),
        (PERMISSION, [], "sure", {}, "text alone"),
        (PERMISSION, ["allow"], "but carefully", {}, "takes no text"),
        (PERMISSION, [], "", {"1": "allow"}, "no form"),
        (FORM, ["1"], "", {}, "is a form"),
        (FORM, [], "", {"1": "1"}, "1, 2"),
        (FORM, [], "", {"1": "1", "2": ["1", "Red"]}, "twice"),
        (FORM, [], "", {"1": "1", "2": "Green"}, "text alone"),
        (AskContent(kind="dialog", text="?"), ["1"], "", {}, "only in its terminal"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(content, choice, text, answers, cause):
    with pytest.raises(Refusal, match=cause):
        fitted(content, choice, text, answers)
