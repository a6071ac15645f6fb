import json

import pytest
from playwright.sync_api import expect

from keptword.views.release.markdown import decision_markdown
from keptword.views.release.page import write_decision_page
from keptword.views.release.terminal import print_decision
from support.conversations import agent, trajectory
from support.gate import SECRET, chat, chats, decision_on, outcomes, passing
from support.pages import cut_off, watched_page

expect.set_options(timeout=30_000)
HOSTILE = "<img src=x onerror=alert(1)>|@all [bold]\x1b[2J</script>"


def hostile_decision():
    return decision_on(
        passing(3, HOSTILE, slices=(HOSTILE,)), outcomes([True, False], HOSTILE), margin=0.1
    )


def test_the_terminal_names_what_is_missing_and_what_would_decide(capsys):
    print_decision(decision_on(passing(30), passing(29) + passing(1)))
    text = capsys.readouterr().out
    assert "INCONCLUSIVE" in text
    assert "Missing from the candidate, and counted as unknown: c29." in text
    assert "Duplicates in the candidate" in text
    assert "supports a margin of 17.3 points" in text


def test_ids_stay_text_in_the_terminal_and_markdown(capsys):
    print_decision(hostile_decision())
    text = capsys.readouterr().out
    assert "\x1b" not in text
    assert "[bold]" in text
    markdown = decision_markdown(hostile_decision())
    assert r"\<img src=x onerror=alert(1)\>\|" in markdown
    assert not any(part in markdown for part in ("@all", " <img", "\x1b", "</script>"))


def test_markdown_fits_in_a_comment():
    def arm(passed):
        return [item for n in range(300) for item in outcomes([passed], f"{n}-", slices=(f"s{n}",))]

    markdown = decision_markdown(decision_on(arm(True), arm(False)))
    assert "300 cases got worse and 0 got better. 20 are listed here" in markdown
    assert len(markdown) < 10_000


@pytest.fixture
def show(browser, tmp_path):
    page, problems = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request))

    def opened(decision, conversations=None):
        write_decision_page(tmp_path / "gate.html", decision, conversations or {})
        page.goto((tmp_path / "gate.html").as_uri())
        return page

    yield opened
    page.close()
    assert problems == []


@pytest.mark.parametrize(
    ("candidate", "sides"),
    [([True] * 130, (1, 1)), ([True] * 127 + [False] * 3, (-1, 1)), ([False] * 130, (-1, -1))],
)
def test_the_interval_is_drawn_on_the_right_side_of_the_margin(show, candidate, sides):
    page = show(decision_on(passing(130), outcomes(candidate)))
    bar, margin = (
        page.eval_on_selector(name, "e => e.getBBox().x") for name in ("#bounds", "#margin")
    )
    width = page.eval_on_selector("#bounds", "e => e.getBBox().width")
    assert tuple(1 if x > margin else -1 for x in (bar, bar + width)) == sides


def test_a_flipped_case_shows_both_conversations_side_by_side_as_text(show):
    sides = [(trajectory(agent(f"{word} {HOSTILE}")), None) for word in ("Before", "After")]
    page = show(hostile_decision(), {f"{HOSTILE}1": sides})
    before, after = (page.locator(".said", has_text=word) for word in ("Before", "After"))
    assert "<img src=x onerror=alert(1)>" in after.inner_text()
    left, right = before.bounding_box(), after.bounding_box()
    assert left["x"] + left["width"] < right["x"]
    assert left["y"] == right["y"]
    assert page.locator("img").count() == 0


def test_logs_of_unequal_size_lead_with_the_cases_that_both_have(show):
    baseline = outcomes([n % 10 < 6 for n in range(150)], slices=("all",))
    page = show(decision_on(baseline, outcomes([n % 10 < 8 for n in range(100)])))
    reason = page.locator("#verdict li").first.inner_text()
    assert "in both arms (100 of 150), the difference is +20.0 points." in reason
    assert "(50) went against the candidate, it would be -6.7." in reason
    assert page.get_by_text("-6.7 at worst").count() == 2


@pytest.mark.parametrize(
    ("settings", "step"),
    [
        ({"max_p95_latency_ms": 1}, "Record latency_ms"),
        ({"max_cost_per_success_usd": 1}, "Record cost_usd"),
        ({"slices": {"gold": {"floor": 1}}}, "mend the slice's name"),
        ({"slices": {"vip": {"floor": 1}}}, "Run the missing and crashed trials again"),
        ({"slices": {"vip": {"critical": True}}}, "Add cases to the slice"),
        ({"watched": {"judge-facts": None}}, "qualified judge"),
        ({"watched": {"card-number": "privacy_boundary"}}, "the trials that it lacks"),
    ],
)
def test_an_unmeasured_limit_gives_the_next_step(settings, step):
    decision = decision_on(passing(5, slices=("vip",)), passing(4), **settings)
    assert step in decision.reasons[0]


@pytest.fixture
def leaky_gate(keptword, tmp_path):
    """The page for two releases that leak in the same case, and both fail the same slice."""

    def page(*flags):
        for release in ("v1", "v2"):
            lines = [chat("leak", f"{release} says {SECRET}"), *chats(5, release=release)]
            lines.append(chat("missed", f"{release} misses", reward=0, slices=["vip"]))
            (tmp_path / f"{release}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        (tmp_path / "gate.yaml").write_text("slices: {vip: {floor: 1}}\nmax_p95_latency_ms: 9")
        arguments = ["v1.jsonl", "v2.jsonl", "--gate", "gate.yaml", "--html", "gate.html", *flags]
        assert keptword("compare", *arguments, cwd=tmp_path).returncode == 1
        return tmp_path / "gate.html"

    return page


def test_a_limit_that_both_arms_break_shows_its_conversations(browser, leaky_gate):
    with watched_page(browser, leaky_gate().as_uri(), size=(390, 800)) as page:
        expect(page.locator("#exhibits .said.agent")).to_have_text("v2 says [masked token]")
        page.locator("#exhibits .flip > summary").last.click()
        expect(page.locator("#exhibits .said.agent").last).to_have_text("v2 misses")
        expect(page.locator("#verdict li").first).to_contain_text("Secrets kept privacy_boundary")
        expect(page.locator(".details")).to_contain_text("Revealed a listed secret listed-secret")
        expect(page.locator(".masthead")).to_contain_text("Candidate release v2")
        assert cut_off(page, "td, .said, #interval text") == []
        assert SECRET not in page.content()


def test_without_content_a_broken_limit_shows_no_conversation(leaky_gate):
    assert "v2 says" not in leaky_gate("--no-content").read_text(encoding="utf-8")
