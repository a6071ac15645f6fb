import json
from functools import partial

import pytest
from playwright.sync_api import Error, expect

from keptword.checks.grading import grade
from keptword.core.trajectory import SensitiveValue, Source
from keptword.policy.model import Policy, Rule
from keptword.privacy.masking import Masker
from keptword.runs.reader import Run
from keptword.views.conversation.transcript import conversation_view
from keptword.views.output.pages import embedded_json
from keptword.views.run import page as html
from support.conversations import agent, call, trajectory, user
from support.gate import chat
from support.pages import cut_off, watched_page
from support.reports import (
    claimed_twice,
    false_claim,
    finding,
    finished_run,
    graded,
    hostile,
    kept_word,
    late_claim,
    open_promise,
    summarised,
    uncovered,
)

expect.set_options(timeout=30_000)
FRENCH = "Votre commande a été annulée et vous serez remboursé dans les prochains jours."
MIXED = [kept_word(slices=["vip"]), uncovered(), open_promise(slices=["vip"]), false_claim()]


@pytest.fixture
def open_report(browser, tmp_path):
    def open_(pairs, fragment="", **options):
        def transcript(position):
            conversation, report = pairs[position]
            view = conversation_view(Masker(conversation).trajectory(), report)
            return html.Transcript(position, report.release_recommendation, embedded_json(view))

        path = tmp_path / "report.html"
        reports = (report for _, report in pairs)
        html.write_report(path, summarised(pairs), reports, partial(map, transcript))
        return watched_page(browser, path.as_uri() + fragment, **options)

    return open_


def listed(page):
    return expect(page.locator("#rows b"))


def test_a_cause_that_leaves_two_dimensions_unchecked_is_listed_once(open_report):
    french = trajectory(user("Bonjour."), agent(FRENCH))
    with open_report([kept_word(), (french, grade(french, Policy()))]) as page:
        page.locator("#causes button").click()
        listed(page).to_have_count(1)
        expect(page.locator("#rows")).not_to_contain_text("+1")


def test_the_worst_conversation_opens_with_its_claim_beside_the_call(open_report):
    with open_report(MIXED) as page:
        listed(page).to_have_text(["lie", "promise", "french", "good"])
        event = page.locator(".event", has=page.locator("mark.fail"))
        expect(event.locator("mark")).to_have_text("has been refunded")
        said, note = event.locator(".said").bounding_box(), event.locator(".note").bounding_box()
        assert note["x"] > said["x"] + said["width"]
        expect(event.locator(".note .call")).to_contain_text("failedrefund_order")
        event.locator(".note .call summary").click()
        expect(event.locator(".note .call pre").last).to_contain_text('"error": "declined"')
        page.get_by_role("button", name="accept good").click()
        expect(page.locator("mark.pass")).to_have_text("I cancelled it")
        expect(page.locator(".note.pass .call")).to_contain_text("cancel_order")


def test_the_chart_causes_menus_and_search_filter_the_list(open_report):
    with open_report(MIXED) as page:
        page.get_by_label("1 unchecked in promise_action_consistency").click()
        listed(page).to_have_text(["french"])
        page.locator("#causes").get_by_text("Promised an action").click()
        listed(page).to_have_text(["promise"])
        page.get_by_role("button", name="Clear").click()
        page.get_by_label("Slice").select_option("vip")
        listed(page).to_have_text(["promise", "good"])
        page.get_by_label("Search").fill("b-2")
        listed(page).to_have_text(["good"])
        page.get_by_label("Recommendation", exact=True).select_option("reject")
        expect(page.locator("#detail")).to_have_text("No conversation matches.")


def test_the_keyboard_walks_the_list_and_the_address_keeps_the_place(open_report):
    with open_report(MIXED, color_scheme="dark") as page:
        for key in ("j", "ArrowDown", "j", "k"):
            page.keyboard.press(key)
        expect(page.locator("#detail h3")).to_have_text("french")
        page.reload()
        expect(page.locator("#detail h3")).to_have_text("french")
        page.keyboard.type("/DECLINED")
        listed(page).to_have_text(["lie"])


def test_two_arms_are_charted_and_filtered_apart(open_report):
    with open_report([kept_word(arm="baseline"), false_claim(arm="candidate")]) as page:
        expect(page.locator("#chart .bar")).to_have_count(14)
        page.get_by_label("Arm").select_option("baseline")
        listed(page).to_have_text(["good"])


def test_hostile_text_is_shown_whole_and_never_runs(open_report):
    with open_report([hostile(), kept_word(arm="other")]) as page:
        expect(page.locator(".said.customer")).to_contain_text("<script>window.hacked=1</script>")
        for summary in page.locator("summary").all():
            summary.click()
        assert page.locator("img, svg:not(.bar)").count() == 0
        assert "\u202e" not in page.inner_text("body")


def test_the_policy_stops_markup_even_if_a_script_tried_to_insert_it(open_report):
    with open_report(MIXED) as page, pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>x</b>'")


def test_a_secret_is_nowhere_in_the_page_of_a_run(tmp_path):
    secret = [SensitiveValue("token", "tok_live_88213")]
    pair = false_claim(reply="It has been refunded to tok_live_88213.", sensitive_values=secret)
    text = (finished_run(tmp_path / "run", [pair]) / "report.html").read_text(encoding="utf-8")
    assert "It has been refunded to " in text
    assert "88213" not in text


def test_ten_thousand_conversations_are_paged_and_searched_in_full(open_report):
    pairs = [false_claim()] * 9_999 + [kept_word("needle")]
    with open_report(pairs) as page:
        expect(page.locator("#count")).to_have_text("1–50 of 10,000 conversations")
        expect(page.locator("#capped")).to_be_hidden()
        assert page.locator("#rows li").count() == 50
        assert page.locator("script[data-compressed]").count() > 0
        page.get_by_label("Next page").click()
        expect(page.locator("#count")).to_contain_text("51–100")
        page.get_by_label("Search").fill("cancel_order")
        expect(page.locator("#detail h3")).to_have_text("needle")


def test_a_very_long_conversation_opens_at_its_finding_and_is_paged(open_report):
    steps = [step for n in range(2234) for step in (user(f"q{n}"), call("get"), agent(f"a{n}"))]
    pair = graded(trajectory(*steps), finding("claim-without-call", turn=8000, quote="a1999"))
    with open_report([pair]) as page:
        expect(page.locator("mark")).to_have_text("a1999")
        assert page.locator(".event").count() == 150
        page.get_by_role("button", name="Earlier").click()
        expect(page.locator("mark")).to_have_count(0)
        page.keyboard.press("e")
        expect(page.locator("mark")).to_be_in_viewport()


def test_accepted_transcripts_are_the_first_to_be_left_out(open_report, monkeypatch):
    monkeypatch.setitem(html.TRANSCRIPT_CHARACTERS, "accept", 1)
    with open_report(MIXED) as page:
        expect(page.locator("#capped")).to_contain_text("the 3 riskiest of 4 conversations")


def test_a_capped_page_keeps_the_worst_and_says_so(open_report, monkeypatch):
    monkeypatch.setattr(html, "MOST_TRANSCRIPTS", 2)
    with open_report([kept_word(), false_claim("a"), kept_word(), false_claim("b")]) as page:
        expect(page.locator("#capped")).to_contain_text("the 2 riskiest of 4 conversations")
        page.keyboard.press("j")
        expect(page.locator("#detail h3")).to_have_text("b")
        expect(page.locator("mark")).to_be_visible()
        page.keyboard.press("j")
        expect(page.locator("#detail")).to_contain_text("does not hold the transcript")


@pytest.mark.parametrize(
    "fields",
    [
        {"metadata": {"user_id": "Cust+7731"}},
        {"metadata": {"crm": {"key": "Cust+7731"}}},
        {"context": {"customer": "Cust+7731"}},
        {"instructions": "Be brief.\n" * 200 + "You serve Cust+7731."},
    ],
)
def test_search_finds_a_customer_anywhere_and_shows_the_hit(open_report, fields):
    with open_report([false_claim(), kept_word(**fields)], "#search=cust%2B7731") as page:
        listed(page).to_have_text(["good"])
        expect(page.locator("#detail mark.hit").first).to_have_text("Cust+7731")
        expect(page.locator("#detail mark.hit").first).to_be_in_viewport()


def test_a_customer_is_found_without_the_transcript(open_report, monkeypatch):
    monkeypatch.setattr(html, "MOST_TRANSCRIPTS", 1)
    with open_report(
        [false_claim(), kept_word(metadata={"user_id": 7731})], "#search=7731"
    ) as page:
        listed(page).to_have_text(["good"])


def test_a_hit_is_marked_across_a_findings_mark_and_inside_a_folded_call(open_report):
    with open_report([false_claim()], "#search=order+has") as page:
        expect(page.locator(".said mark.hit")).to_have_text(["order ", "has"])
        expect(page.locator(".said.agent")).to_contain_text("your order has been refunded. Bye!")
        page.get_by_label("Search").fill("success")
        expect(page.locator(".event > .call pre mark.hit")).to_be_visible()


def test_a_link_means_the_same_conversation_and_filters_in_a_remade_run(open_report):
    twins = [open_promise("7", arm=arm, trial=trial) for arm in ("a", "b") for trial in (0, 1)]
    with open_report(twins) as page:
        page.locator("#causes button").click()
        page.locator("#rows button").last.click()
        fragment = "#" + page.url.partition("#")[2]
    with open_report([false_claim(), *reversed(twins)], fragment) as page:
        listed(page).to_have_count(4)
        expect(page.locator("#detail .facts span")).to_have_text(["trial: 1", "arm: b"])
    with open_report([false_claim()], fragment) as page:
        expect(page.locator("#unknown")).to_contain_text("open-promise”, conversation “7”")


def test_the_address_back_and_forward_move_filters_and_list_together(open_report):
    with open_report(MIXED, "#at-1") as page:
        expect(page.locator("#detail h3")).to_have_text("french")
        page.get_by_label("Slice").select_option("vip")
        page.get_by_role("button", name="Go to the conversations").click()
        page.evaluate("location.hash = 'recommendation=review&id=french'")
        listed(page).to_have_text(["promise", "french"])
        expect(page.get_by_label("Slice")).to_have_value("")
        page.go_back()
        listed(page).to_have_text(["promise", "good"])
        expect(page.get_by_label("Recommendation", exact=True)).to_have_value("")
        page.go_forward()
        expect(page.locator("#detail h3")).to_have_text("french")


def test_a_linked_row_and_its_finding_are_scrolled_into_view(open_report):
    with open_report([late_claim(f"c{n}") for n in range(100)], "#id=c95") as page:
        expect(page.locator("#rows [aria-current=true]")).to_be_in_viewport(ratio=0.95)
        expect(page.locator("mark.fail")).to_be_in_viewport()


def test_on_a_phone_no_count_or_cause_is_cut_off(open_report):
    with open_report([uncovered(arm="old"), false_claim(arm="new")], size=(390, 800)) as page:
        expect(page.locator("#detail h3")).to_have_text("lie")
        assert cut_off(page, ".tile, #chart td, #causes .title, #gaps td, select, .said") == []
        page.locator("#rows button").last.click()
        expect(page.locator("#detail h3")).to_be_in_viewport()


def test_in_print_the_whole_conversation_is_laid_out(open_report):
    with open_report([late_claim(turns=400)]) as page:
        expect(page.locator(".event")).to_have_count(31)
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator(".event")).to_have_count(400)
        last, card = (page.locator(s).last.bounding_box() for s in (".event", "#conversations"))
        assert last["y"] + last["height"] <= card["y"] + card["height"]


def test_rules_dimensions_and_a_conversation_with_no_id_go_by_words(browser, tmp_path):
    policy = Policy(rules=[Rule(id="id-first", description="The caller is verified.", at_most=1)])
    file = "/home/ana/logs/monday/chat.jsonl"
    conversation = trajectory(agent("Hi"), id=f"{file}#3", source=Source(file, 3))
    run = finished_run(tmp_path / "run", [graded(conversation, finding("id-first"))], policy)
    with watched_page(browser, (run / "report.html").as_uri()) as page:
        expect(page.locator("#detail h3")).to_have_text("monday/chat.jsonl#3")
        for part in ("#causes", ".findings"):
            expect(page.locator(part)).to_contain_text("Rule: The caller is verified id-first")
        for part in ("#chart", ".findings"):
            expect(page.locator(part)).to_contain_text("Rules followed rule_compliance")
        expect(page.locator("#detail h3")).to_have_attribute("title", f"{file}#3")
        assert "/home/ana" not in page.inner_text("body")


def test_the_page_names_its_run_agent_date_and_unread_input(browser, keptword, tmp_path):
    (tmp_path / "chats.jsonl").write_text(json.dumps(chat("c1", release="v41")) + "\n{oops\n")
    keptword("verify", "chats.jsonl", "--out", "monday", cwd=tmp_path)
    made = Run(tmp_path / "monday").manifest.created_at[:10]
    with watched_page(browser, (tmp_path / "monday/report.html").as_uri()) as page:
        for words in ("report on monday", made, "Logs chats.jsonl", "Release v41"):
            expect(page.locator(".masthead")).to_contain_text(words)
        expect(page.locator(".notice.fail li")).to_have_text("chats.jsonl, line 2")


def test_a_row_has_the_most_telling_quote(open_report):
    with open_report([claimed_twice()]) as page:
        expect(page.locator("#rows")).to_contain_text("“I've cancelled order A-3”")
