import json

import pytest

from keptword.formats.results import unwrapped

ANSWER = {"success": False, "reason": "card closed"}
PART = {"type": "text", "text": json.dumps(ANSWER)}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(PART),
        json.dumps([PART | {"annotations": None}]),
        {"content": [PART], "isError": False, "resultType": "complete"},
        {"content": [], "structured_content": ANSWER, "is_error": False, "meta": None},
        {"result": {"content": [PART], "structured_content": None}},
        "success=False reason='card closed'",
        "Refund(success=False, reason='card closed')",
    ],
)
def test_the_tools_own_answer_is_taken_out(content):
    assert unwrapped(content) == (ANSWER, False)


@pytest.mark.parametrize(
    "content",
    [
        {"content": [PART], "is_error": True},
        {"error": {"content": [PART]}},
        "Tool execution was not approved.",
        "No result returned. Troubleshooting tips: ...",
    ],
)
def test_a_wrappings_mark_of_failure(content):
    assert unwrapped(content)[1]


@pytest.mark.parametrize(
    "content", [{"content": ["a"], "title": "Post"}, PART | {"id": 7}, "a=b", "Set x=1 first", []]
)
def test_an_answer_that_only_looks_wrapped_is_kept(content):
    assert unwrapped(content) == (content, False)
