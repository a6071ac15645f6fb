import pytest
from playwright.sync_api import expect

from keptword.core.errors import InputError
from keptword.review.desk import ConversationQuery, Desk, Submission
from keptword.runs.labels import LabelStore
from keptword.runs.reader import Run
from keptword.workflows.qualify.examples import gather_examples
from support.pages import watched_page
from support.policies import policy
from support.reports import false_claim, finished_run, open_promise
from support.review_app import review_app

POLICY = """
criteria:
  - {id: say-when, text: It says when the money comes., when: size(calls) > 0}
  - {id: no-advice, text: It gives no legal advice.}
"""


@pytest.fixture
def run(tmp_path):
    return finished_run(tmp_path / "run", [false_claim(), open_promise()], policy(POLICY))


def test_criteria_are_labelled_by_key_and_reach_qualify(browser, run):
    with review_app(run) as link, watched_page(browser, link) as page:
        expect(page.locator("#verdicts")).to_contain_text("It says when the money comes")
        expect(page.locator(".fixes pre")).to_contain_text("conversation: lie")
        expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")
        for key in ("8", "9", "9", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#item h3")).to_have_text("promise")
        expect(page.locator("#verdicts")).not_to_contain_text("It says when")
    verdicts = LabelStore(run).at(0)[0].verdicts
    assert (verdicts["say-when"], verdicts["no-advice"]) == ("fail", "not_applicable")
    [example] = gather_examples([str(run)], None, None, policy(POLICY), may_plant=False).examples
    assert example.labels["say-when"] == "fail"


def test_a_dispute_on_a_criterion_goes_to_a_third_reviewer(run):
    desk = Desk(Run(run), lambda item: item)

    def label(reviewer, **verdicts):
        desk.save(Submission(reviewer=reviewer, position=0, trajectory_id="lie", verdicts=verdicts))

    label("ana", **{"say-when": "fail"})
    label("ben", **{"say-when": "not_applicable"})
    assert desk.screen(ConversationQuery(reviewer="ben", lane="disputed"))["item"] is None
    assert desk.screen(ConversationQuery(reviewer="cy", lane="disputed"))["item"]["position"] == 0
    label("cy", **{"say-when": "fail"})
    assert desk.screen(ConversationQuery(reviewer="cy"))["queue"].disputed == 0
    with pytest.raises(InputError, match="no criterion"):
        label("cy", invented="fail")
