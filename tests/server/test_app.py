from keptword.release.rollout.record import read_record
from keptword.release.rollout.routing import arm_in
from support.pages import cut_off, watched_page
from support.reports import HOSTILE
from support.traffic import DAY, START, refund
from support.verifying import SECRET, leaking

VERDICT = "/v1/rollouts/v2/verdict"


def arms(client):
    return [client.ask(f"/v1/rollouts/v2/arm?user=u{n}").json for n in range(12)]


def equally_good(server, first=0, count=120):
    now = server.now - START
    return [refund(n, now + n / 100, release=f"v{1 + n % 2}") for n in range(first, first + count)]


def test_a_customers_arm_is_that_of_the_function_until_a_leak_rolls_back(server, client):
    server.start_rollout(server.now, stages=[0.5, 1])
    record = read_record(server.folder.rollouts / "v2")
    answers = arms(client)
    assert [a["arm"] for a in answers] == [arm_in(record, f"u{n}", server.now) for n in range(12)]
    assert {(a["arm"], a["release"]) for a in answers} == {("baseline", "v1"), ("candidate", "v2")}
    assert client.ask("/v1/rollouts/v2/arm").json["arm"] == "baseline"
    server.post(leaking("leak") | {"release": "v2"})
    server.keeper.step()
    assert {answer["release"] for answer in arms(client)} == {"v1"}
    assert client.ask(f"{VERDICT}?percent=5").json["verdict"] == "block"
    assert client.metrics()['rollout_rolled_back{rollout="v2"}'] == 1
    assert SECRET not in client.ask("/").text + client.ask("/conversations/1").text


def test_a_missing_damaged_or_unwatched_rollout_gives_the_baseline(server, client):
    assert {answer["arm"] for answer in arms(client)} == {"baseline"}
    assert client.ask(VERDICT).status == 404
    server.start_rollout(server.now - 2 * DAY, stages=[0.9, 1])
    assert {answer["arm"] for answer in arms(client)} == {"baseline"}
    (server.folder.rollouts / "v2/rollout.json").write_text("{")
    server.work()
    assert {answer["arm"] for answer in arms(client)} == {"baseline"}
    assert client.ask(VERDICT).status == 503
    assert "The rollout v2 is not being watched" in client.ask("/").text


def test_argo_is_told_to_wait_until_whole_evidence_widens(server, client):
    def verdicts():
        replies = [client.ask(f"{VERDICT}?{asked}") for asked in ("percent=50", "share=0.75")]
        assert {reply.status for reply in replies} == {200}
        return [reply.json["verdict"] for reply in replies]

    server.start_rollout(server.now, stages=[0.5, 0.75, 1], min_customers=20, gate={"margin": 0.3})
    assert verdicts() == ["ship", "inconclusive"]
    server.post(*equally_good(server))
    client.ask("/v1/conversations", b"{broken")
    for _ in range(2):
        server.work()
        assert verdicts() == ["ship", "inconclusive"]
    server.work(after=600)
    assert verdicts() == ["ship", "ship"]
    for asked in ("share=25", "percent=0", "share=nan", "percent=x"):
        assert client.ask(f"{VERDICT}?{asked}").status == 400


def test_the_page_fills_by_itself_and_log_text_stays_text(server, client, browser):
    with watched_page(browser, client.link, size=(390, 800)) as page:
        assert "No conversation has been graded yet" in page.inner_text("main")
        record = refund(1, 0, lies=True, id=HOSTILE, release=HOSTILE[:90])
        record["messages"][-1]["content"] += HOSTILE
        server.post(record)
        server.work()
        link = page.locator(".newest a").first
        assert link.inner_text().startswith("</script><script>window.hacked")
        assert cut_off(page, ".newest .example") == []
        assert page.evaluate("window.hacked") is None
        link.click()
        assert "has been refunded" in page.locator("mark").first.inner_text()
    assert client.ask("/v1/trend").json["rejected"] == 1
    assert client.ask("/conversations/2").status == 404
