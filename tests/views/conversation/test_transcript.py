from keptword.views.conversation.transcript import conversation_view
from support.conversations import agent, trajectory
from support.reports import finding, graded


def test_what_the_judge_passed_is_not_titled_as_a_fault():
    judged = {"turn": 1, "quote": "Hello", "receipt": "sha256:0"}
    evidence = [
        finding("judge-expression", "fail", **judged),
        finding("judge-facts", "pass", **judged),
        finding("no-advice", "pass", **judged),
    ]
    view = conversation_view(*graded(trajectory(agent("Hello")), *evidence))
    assert [item["title"] for item in view["findings"]] == [
        "The judge found the wording poor",
        "The judge passed “Facts right”",
        "The judge passed “no-advice”",
    ]
