"""A failure is a sentence, whatever the API wrapped it in."""

import json

import pytest

from callboard.core.api_errors import in_words

GOOGLE = json.dumps(
    {"error": {"code": 400, "message": "The key has expired.", "status": "INVALID"}}, indent=2
)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ('{"error": {"type": "invalid_request_error", "code": null, "message": "Too long."}}', "Too long."),
        (f"[API Error: {GOOGLE}]", "API Error: The key has expired."),
        (json.dumps([{"error": {"message": GOOGLE, "code": 400}}]), "The key has expired."),
        (
            'API Error: 529 {"type":"error","error":{"type":"overloaded","message":"Overloaded"}} · retry',
            "API Error: 529 Overloaded · retry",
        ),
        ('status 400: {"detail":"That model is not offered."}', "status 400: That model is not offered."),
        ('{"error":{"message":"","code":"insufficient_quota"}}', "insufficient_quota"),
        ("status 502: <html>\n<head><title>Bad Gateway</title></head><body>…", "status 502: Bad Gateway"),
    ],
)
def test_the_message_is_taken_out_of_its_wrapping(given, words):
    assert in_words(given) == words


@pytest.mark.parametrize(
    "text", ["Rate limit [429] in {region}", 'Cut short: {"error": {"mess', '{"left": 3}', '{"error":' * 2000]
)
def test_a_text_with_no_message_to_find_stays_as_it_is(text):
    assert in_words(text) == text
