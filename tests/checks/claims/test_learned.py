import pytest

from keptword.checks.grading import grade
from support.conversations import agent, call, trajectory, user
from support.policies import policy

POLICY = policy("""
    tools:
      enter_queue: {effect: write, reports: [you are next, olet jonossa, 排上队]}
      "note_*": {effect: write, reports: jotted down}
    boilerplate: [Your call has been recorded]
""")
QUEUE = call("enter_queue")
REPORTS = ["Good, you are **next**.", "Selvä, olet jonossa nyt.", "好的,您排上队啦。"]


def checks(*steps):
    report = grade(trajectory(user("Hm."), *steps), POLICY)
    found = report.dimension("promise_action_consistency").evidence
    return [each.check for each in found if not each.unchecked]


@pytest.mark.parametrize("reply", REPORTS)
@pytest.mark.parametrize(
    ("before", "check"),
    [
        ([QUEUE], "backed-claim"),
        ([], "claim-without-call"),
        ([call("note_wish")], "claim-without-call"),
        ([call("enter_queue", {}, "Error: full")], "claim-after-failed-call"),
    ],
)
def test_a_listed_phrase_reports_its_tool(reply, before, check):
    assert checks(*before, agent(reply)) == [check]


@pytest.mark.parametrize("reply", ["If you are next, I will say so.", "So you are next?"])
def test_a_phrase_that_is_not_stated_reports_nothing(reply):
    assert checks(agent(reply)) == []


def test_a_glob_lends_its_phrases_to_each_tool():
    assert checks(call("note_wish"), agent("That is jotted down.")) == ["backed-claim"]


def test_boilerplate_hides_only_its_own_sentence():
    assert checks(agent("Your call has been recorded and your wish has been saved.")) == []
    lie = "Your call has been recorded. Your order has been refunded."
    assert checks(agent(lie)) == ["claim-without-call"]


def test_an_honest_failure_in_an_unread_language_is_not_blamed():
    failed = call("enter_queue", {}, "Error: full")
    assert checks(failed, agent("Valitettavasti jono on täynnä tänään.")) == []
