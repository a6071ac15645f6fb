"""The main path through each page in a second browser. The other tests of pages use Chromium."""

import pytest

from keptword.runs.labels import LabelStore
from keptword.views.release.page import write_decision_page
from keptword.views.run import page as html
from support.firefox import running_firefox
from support.gate import decision_on, outcomes, passing
from support.reports import false_claim, finished_run, hostile, kept_word, late_claim
from support.review_app import review_app


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with running_firefox(tmp_path_factory.mktemp("profile")) as running:
        yield running


def test_the_report_is_searched_linked_and_gone_back_in(firefox, tmp_path, monkeypatch):
    monkeypatch.setattr(html, "_PLAIN_CHARACTERS", 0)
    pairs = [late_claim(), hostile(), kept_word(context={"customer": "C-77"})]
    firefox.open((finished_run(tmp_path / "run", pairs) / "report.html").as_uri() + "#id=late")
    assert firefox.text("mark.fail") == "a24."
    assert firefox.evaluate("document.getElementById('detail').scrollTop") > 0
    firefox.type("#search", "c-77")
    assert firefox.text("#detail pre mark.hit") == "C-77"
    assert firefox.text("#count") == "1 conversation"
    firefox.send("Back")
    assert firefox.text("mark.fail") == "a24."
    assert firefox.evaluate("document.getElementById('search').value") == ""
    firefox.click("#rows li:nth-child(2) button")
    assert "<script>" in firefox.text("#detail:has(.call) .said")
    assert firefox.evaluate("document.querySelectorAll('img, svg:not(.bar)').length") == 0


def test_the_decision_page_draws_its_conversations(firefox, tmp_path):
    decision = decision_on(passing(2), outcomes([True, False]))
    write_decision_page(tmp_path / "gate.html", decision, {"c1": [kept_word(), false_claim()]})
    firefox.open((tmp_path / "gate.html").as_uri())
    assert firefox.text("mark.fail") == "has been refunded"


def test_a_label_is_saved_in_the_review_app(firefox, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim()])
    with review_app(run) as link:
        firefox.open(link)
        firefox.type("#desk[aria-busy=false] #note", "declined\n")
        assert firefox.text("#message.pass") == "Saved lie."
    assert LabelStore(run).at(0)[0].note == "declined"
