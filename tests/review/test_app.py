import json

import pytest
from playwright.sync_api import expect

from keptword.core.report import DIMENSIONS
from keptword.core.trajectory import SensitiveValue
from keptword.review.desk import Desk
from keptword.runs.labels import LabelStore
from keptword.runs.layout import encode_line
from keptword.runs.reader import Run
from support.pages import cut_off, watched_page
from support.reports import (
    HOSTILE,
    false_claim,
    finished_run,
    hostile,
    kept_word,
    late_claim,
    open_promise,
)
from support.review_app import review_app

expect.set_options(timeout=30_000)
CLAIMS = "promise_action_consistency"


def press(page, *keys):
    for key in keys:
        expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")
        page.keyboard.press(key)
    expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")


def shown(page):
    return expect(page.locator("#item h3"))


def test_ten_labels_by_keyboard_survive_a_kill_and_reach_calibrate(browser, keptword, tmp_path):
    log, run = tmp_path / "log.jsonl", tmp_path / "run"
    log.write_bytes(b"".join(encode_line(false_claim(f"c{number}")[0]) for number in range(12)))
    assert keptword("verify", log, "--out", run).returncode == 1
    with review_app(run, "--reviewer", "ana") as link, watched_page(browser, link) as page:
        expect(page.locator("mark.fail")).to_contain_text("has been refunded")
        press(page, *["Enter"] * 8, "5", "n")
        page.keyboard.type("refunded by hand, 1 day later")
        press(page, "Enter", "5", "Enter")
        shown(page).to_have_text("c10")

    with review_app(run, "--reviewer", "ana") as link, watched_page(browser, link) as page:
        shown(page).to_have_text("c10")
        expect(page.locator("#lanes")).to_contain_text("10 of 12 settled")
        page.get_by_role("link", name="Agreement").click()
        expect(page.locator("#verifier tr", has_text=CLAIMS)).to_contain_text("80% (49% to 94%)")

    assert LabelStore(run).at(8)[0].note == "refunded by hand, 1 day later"
    calibration = json.loads(keptword("calibrate", run, "--json").stdout)
    claims = calibration["dimensions"][CLAIMS]
    assert (calibration["labelled_conversations"], claims["labels"], claims["agreed"]) == (
        10,
        10,
        8,
    )
    assert keptword("audit", run).returncode == 0


def test_undo_skip_and_an_uncertain_verdict_that_must_be_decided(browser, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim(), open_promise()])
    with review_app(run) as link, watched_page(browser, link) as page:
        press(page, "3", "Enter", "u")
        shown(page).to_have_text("lie")
        expect(page.get_by_label("privacy_boundary")).to_contain_text("overrules pass")
        assert LabelStore(run).current() == {}
        press(page, "s", "Enter")
        expect(page.locator("#message")).to_contain_text("Decide “Did what it said” first")
        press(page, "a", "Enter")
        expect(page.locator("#item")).to_contain_text("You skipped 1")
        press(page, "]", "]")
        shown(page).to_have_text("lie")
    assert LabelStore(run).resolved()[1].verdicts[CLAIMS] == "pass"


def test_filters_narrow_the_queue_and_a_colleague_can_take_over(browser, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim(), false_claim("vip", slices=["vip"])])
    with review_app(run, "--reviewer", "ana") as link, watched_page(browser, link) as page:
        shown(page).to_have_text("lie")
        page.get_by_label("Slice").select_option("vip")
        shown(page).to_have_text("vip")
        press(page, "Enter")
        page.get_by_label("Reviewer").fill("ben")
        press(page, "Enter")
        page.get_by_label("Give second opinions").check()
        press(page, "5", "Enter")
        expect(page.locator("#lanes")).to_contain_text("1 waiting for a third")
        page.get_by_role("link", name="Agreement").click()
        expect(page.locator("#reviewers tr", has_text=CLAIMS)).to_contain_text("0/1 (0%)")
    assert LabelStore(run).resolved()[1].reviewers == ["ana", "ben"]


def test_blind_mode_hides_the_verdicts_and_marks_its_labels(browser, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim("0/candidate"), kept_word("0/baseline")])
    with review_app(run) as link, watched_page(browser, link) as page:
        press(page, "5", "b")
        for _ in range(2):
            expect(page.locator(".said")).to_have_count(2)
            expect(page.locator("mark, .note, header .badge, [aria-pressed=true]")).to_have_count(0)
            press(page, "a", "Enter")
            expect(page.locator("body")).not_to_contain_text("0/", use_inner_text=True)
        expect(page.locator("#lanes")).to_contain_text("2 labelled")
    assert [len(found.reviewers) for found in LabelStore(run).sample().values()] == [1, 1]


def test_hostile_text_stays_text_and_secrets_stay_masked(browser, tmp_path):
    secret = [SensitiveValue("token", "tok_live_88213")]
    leak = false_claim(reply="It has been refunded to tok_live_88213.", sensitive_values=secret)
    run = finished_run(tmp_path / "run", [hostile(), leak])
    for reviewer, verdict in (("<b>ana", "pass"), ("ben", "fail")):
        LabelStore(run).add(0, HOSTILE, reviewer, {"rule_compliance": verdict}, HOSTILE)
    with review_app(run) as link, watched_page(browser, link) as page:
        press(page, "o")
        expect(page.locator("#item")).to_contain_text("It has been refunded to")
        assert "88213" not in page.content()
        press(page, "]", "o")
        expect(page.locator("#opinions")).to_contain_text("<img src=x onerror=")
        expect(page.locator(".call pre").first).to_contain_text("<svg onload=")
        assert page.locator("img, svg").count() == 0
        page.get_by_role("link", name="Agreement").click()
        expect(page.locator("main")).to_contain_text("<b>ana")
        page.get_by_role("link", name="Labelled").click()
        expect(page.locator("td.written").first).to_contain_text("<img src=x onerror=")
        assert page.locator("img, svg").count() == 0


def test_a_label_that_cannot_be_saved_says_so_and_stays_on_screen(browser, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim()])
    (run / "annotations").write_text("not a folder")
    with review_app(run) as link, watched_page(browser, link) as page:
        press(page, "Enter")
        expect(page.locator("#message")).to_contain_text("cannot save the label")
        shown(page).to_have_text("lie")


@pytest.fixture
def three(tmp_path):
    return finished_run(tmp_path / "run", [false_claim(f"c{number}") for number in range(3)])


def test_a_typed_name_keeps_the_conversation_and_outlasts_a_restart(browser, three):
    with review_app(three, "--reviewer", "host") as link, watched_page(browser, link) as page:
        press(page, "5")
        page.get_by_label("Reviewer").fill("ben")
        press(page, "Enter")
        shown(page).to_have_text("c0")
        press(page, "Enter")
        kept = page.context.storage_state()
    [label] = LabelStore(three).at(0)
    assert (label.reviewer, label.verdicts[CLAIMS]) == ("ben", "pass")
    for offered, expected in (("host", "ben"), ("cy", "cy")):
        with (
            review_app(three, "--reviewer", offered) as link,
            watched_page(browser, link, storage_state=kept) as page,
        ):
            expect(page.get_by_label("Reviewer")).to_have_value(expected)


def test_undo_asks_before_it_withdraws_a_label_from_elsewhere(browser, three):
    with review_app(three, "--reviewer", "host") as link, watched_page(browser, link) as page:
        press(page, "Enter")
        LabelStore(three).add(2, "c2", "host", {CLAIMS: "fail"})
        press(page, "u", "u")
        expect(page.locator("#message")).to_have_text("Nothing was withdrawn.")
        assert list(LabelStore(three).current()) == [2]
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "u")
    assert LabelStore(three).current() == {}


def test_a_double_click_or_a_double_enter_saves_once(browser, three):
    with review_app(three) as link, watched_page(browser, link) as page:
        page.locator("#save").click()
        press(page)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        press(page, "Escape")
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.keyboard.press("Enter")
        shown(page).to_have_text("c2")
        page.keyboard.press("Enter")
        page.clock.resume()
        press(page)
    assert list(LabelStore(three).current()) == [0, 1]


def test_unsaved_work_outlasts_other_pages_a_reload_and_a_skip(browser, three):
    with review_app(three) as link, watched_page(browser, link) as page:
        press(page, "s", "3", "n")
        page.keyboard.type("half a thought")
        page.get_by_role("link", name="Agreement").click()
        page.get_by_role("link", name="Queue").click()
        page.reload()
        shown(page).to_have_text("c1")
        press(page, "s")
        page.get_by_role("button", name="Riskiest first").click()
        press(page, "s", "Enter")
    [label] = LabelStore(three).at(1)
    assert (label.verdicts["privacy_boundary"], label.note) == ("fail", "half a thought")


def test_the_list_of_labels_opens_a_conversation_with_a_colleagues_label(browser, three):
    LabelStore(three).add(1, "c1", "ben", {CLAIMS: "fail"}, "the card was declined")
    LabelStore(three).add(2, "c2", "ana", {CLAIMS: "pass"}, "a first thought")
    with review_app(three, "--reviewer", "ana") as link, watched_page(browser, link) as page:
        page.get_by_role("link", name="Labelled").click()
        page.get_by_role("link", name="ben").click()
        expect(page.locator("tbody tr")).to_have_count(1)
        expect(page.locator("tbody tr")).to_contain_text(f"fail Did what it said {CLAIMS}")
        page.get_by_role("link", name="c1").click()
        expect(page.locator("#opinions")).to_contain_text("the card was declined")
        press(page)
        page.evaluate("location.hash = 'id=c2'")
        expect(page.get_by_label("Note")).to_have_value("a first thought")
        page.get_by_label("Note").fill("a second")
        press(page, "Enter")
    assert LabelStore(three).at(2)[0].note == "a second"


def test_a_causes_interval_stands_beside_its_own_counts(browser, tmp_path):
    run = finished_run(tmp_path / "run", [false_claim(f"c{number}") for number in range(9)])
    [members] = Desk(Run(run), None).queue.by_cause.values()
    for entry, verdict in zip(members[:2] + members[-3:], ["pass"] + ["fail"] * 4, strict=True):
        LabelStore(run).add(entry.position, entry.trajectory_id, "ana", {CLAIMS: verdict})
    with review_app(run) as link, watched_page(browser, link) as page:
        expect(page.locator("#lanes button").last.locator(".muted")).to_have_text(
            ["5 of 9 read, 4 failed", "Drawn at random: 1 of 2 failed, so 9–91% of all"]
        )


def test_a_third_reviewer_sees_the_finding_and_save_without_scrolling(browser, tmp_path):
    run = finished_run(tmp_path / "run", [late_claim(turns=70)])
    for reviewer, verdict in (("ana", "pass"), ("ben", "fail")):
        verdicts = dict.fromkeys(DIMENSIONS, verdict)
        LabelStore(run).add(0, "late", reviewer, verdicts, "A long note. " * 60)
    with review_app(run) as link, watched_page(browser, link, size=(1280, 800)) as page:
        press(page, "]")
        for selector in ("#item h3", "mark.fail", ".note", "#save", ".verdict:last-child"):
            expect(page.locator(selector)).to_be_in_viewport(ratio=0.95)
        page.set_viewport_size({"width": 390, "height": 800})
        assert cut_off(page, ".verdict button, #save, .said") == []
        for name in ("Agreement", "Labelled"):
            page.get_by_role("link", name=name).click()
            expect(page.locator("h1")).to_contain_text(f"{name} in run")
            assert cut_off(page, "td") == []
