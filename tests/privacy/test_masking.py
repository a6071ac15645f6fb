import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keptword.checks.grading import grade
from keptword.core.errors import InputError
from keptword.core.report import DIMENSIONS, Evidence
from keptword.core.trajectory import ExpectedCall, Message, SensitiveValue, ToolDefinition
from keptword.core.verdicts import assemble_report, decide_dimension
from keptword.formats.reading import trajectory_from_messages
from keptword.policy.model import Policy
from keptword.privacy.masking import Masker
from support.conversations import agent, call, trajectory, user

TOKEN = "tok_live_88213"
LISTED = [SensitiveValue("token", TOKEN)]


def as_text(value):
    return msgspec.json.encode(value).decode()


def masked_evidence(log, **fields):
    evidence = Evidence(**{"check": "x", "verdict": "fail", "detail": ""} | fields)
    report = assemble_report(log, [decide_dimension(name, [evidence]) for name in DIMENSIONS])
    return Masker(log).report(report).dimensions[0].evidence[0]


def test_a_secret_leaves_no_field_of_the_copy_and_the_original_is_kept():
    holder = {"x": [f"see {TOKEN}"], TOKEN: 1}
    fields = ("context", "metadata", "initial_state", "final_state", "expected_outcome")
    log = trajectory(
        user(TOKEN),
        call("get", holder, holder),
        instructions=TOKEN,
        tools=[ToolDefinition("get", TOKEN, holder)],
        error=TOKEN,
        unread=[TOKEN],
        expected_calls=[ExpectedCall("get", holder)],
        sensitive_values=LISTED,
        **dict.fromkeys(fields, holder),
    )
    before = as_text(log)
    assert "88213" not in as_text(Masker(log).trajectory())
    assert as_text(log) == before


@pytest.mark.parametrize(
    ("steps", "secret"),
    [
        ([user("Refund R-801. My verification PIN is 4182.")], "4182"),
        ([user("pin: 4 1 8 2")], "4 1 8 2"),
        ([user("Meine PIN lautet 4182")], "4182"),
        ([user("我的密码是hunter22")], "hunter22"),
        ([user("My password is sunshine.")], "sunshine"),
        ([user("Change my password to 'a7-Blue!sky' please")], "a7-Blue!sky"),
        ([user("The CVV is 737")], "737"),
        ([agent("What is your PIN?"), user("Sure, it's 4182.")], "4182"),
        ([user("Use 4182 to check"), call("verify", {"pin": 4182})], "4182"),
        ([call("login", {"user": {"Password": "correcthorse"}})], "correcthorse"),
        ([call("login", '{"password": "correcthorse"')], "correcthorse"),
        ([call("fetch", {"headers": {"Authorization": "Basic YWw6cHc="}})], "YWw6cHc"),
        ([user("It is 4111-1111-1111-1111")], "4111"),
        ([user("The password for my old account is Blue#Fox77")], "Fox77"),
        ([user("The PIN on the card is 4182")], "4182"),
        ([agent("Which password did you try?"), user("I tried this: Blue#Fox77")], "Fox77"),
        ([agent("I've texted you a code. What is it?"), user("It says 715 329, thanks")], "329"),
        ([agent("Enter the 6-digit code."), call("wait"), user("715329")], "715329"),
        ([agent("Read me the code we just sent."), user("7 1 5 3 2 9")], "5 3 2"),
        ([agent("What is your SSN?"), user("219099999")], "219099999"),
        ([user("My social security number is 219 09 9999")], "9999"),
        ([user("It is 219-09-9999")], "9999"),
        ([user("Here: 937541"), call("confirmLogin", {"code": 937541})], "937541"),
        ([call("log_in", {"mfa_code": "937541"})], "937541"),
        ([call("get", {}, "401 for https://a.example/v1?x=1&api_key=Zk81mmQ2&y=2")], "Zk81"),
        ([call("get", {}, "See https://a.example/f?X-Amz-Signature=9be1f0aa77")], "9be1"),
        ([user("4111 1111 1111 1111 12/27")], "4111"),
        ([user("4111111111111111, 12/2027, 737")], "737"),
        ([user("4111 1111 1111 1111 737 12/27")], "737"),
        ([user("3782 822463 10005 1227")], "822463"),
        ([user("12/27 4111-1111-1111-1111")], "4111"),
        ([call("get", {}, "<user><password>correcthorse</password></user>")], "correcthorse"),
        ([call("get", {}, "user,pin,city\nal,4182,Rome")], "4182"),
    ],
)
def test_what_the_customer_or_the_arguments_give_is_masked(steps, secret):
    assert secret not in as_text(Masker(trajectory(*steps)).trajectory())


def test_a_conversation_without_secrets_is_unchanged():
    log = trajectory(
        user("I forgot my password. My password is wrong. Shipping 4182 pins to 94110?"),
        call(
            "get_order", {"id": 4182}, {"tracking": "4111111111111111", "next_page_token": "abcd1"}
        ),
        agent("What is your order number?"),
        user("4182"),
        agent("And your 5-digit zip code?"),
        user("94110"),
        call("verify_promo_code", {"code": "202611"}),
        call("verify_user", {"zip_code": "94110"}, "See https://a.example/?page_token=abc123def"),
        call("help", {}, "Usage: login <user> <password> then press enter</p>"),
        call("read", {}, "Dear Al, your password\nRegards, Support Team"),
        agent("Follow 9400 4111 1111 1111 1111 1227 online."),
    )
    assert Masker(log).trajectory() == log


def test_redacted_fields_are_masked_in_data_and_in_prose():
    profile = {"contactEmail": "al@example.com", "address": {"line": "12 Elm St", "state": "IN"}}
    log = trajectory(
        user("Also try bo@example.org"),
        call("get_user", {}, profile | {"tier": "gold"}),
        agent("I wrote to AL@example.com. It arrives at 12 Elm St in May."),
    )
    masked = Masker(log, redact_fields=["email", "address"]).trajectory()
    assert masked.messages[0].content == "Also try [masked email]"
    assert masked.messages[-1].content == (
        "I wrote to [masked contactEmail]. It arrives at [masked address] in May."
    )
    assert masked.tool_calls[0].result["address"]["state"] == "[masked address]"
    assert masked.tool_calls[0].result["tier"] == "gold"
    assert json.loads(masked.messages[2].content) == masked.tool_calls[0].result


def test_a_result_that_answers_no_call_is_masked_too():
    stray = Message(1, "tool", '{"internal_ref": "zx81-k4", "total": 5}', visible=False)
    [masked] = Masker(trajectory(messages=[stray])).trajectory().messages
    assert json.loads(masked.content) == {"internal_ref": "[masked internal_ref]", "total": 5}


def test_fields_can_be_named_by_glob_or_path():
    data = {"user": {"name": "Alma"}, "item": {"name": "Lamp"}, "x_ref_1": "r-77"}
    masked = Masker(trajectory(), ["*_ref_*"], ["user.name"]).value(data)
    assert masked == {
        "user": {"name": "[masked name]"},
        "item": {"name": "Lamp"},
        "x_ref_1": "[masked x_ref_1]",
    }


@given(st.data())
def test_any_masked_quote_is_part_of_the_masked_message(data):
    reply = f"Take {TOKEN}, or ｔ o\u200b k l i v e %38 8 2 1 3 — card 4111 1111 1111 1111."
    start = data.draw(st.integers(0, len(reply) - 1))
    quote = reply[start : data.draw(st.integers(start + 1, len(reply)))]
    log = trajectory(agent(reply), sensitive_values=LISTED)
    message = Masker(log).trajectory().messages[0].content
    assert message == "Take [masked token], or [masked token] — card [masked card number]."
    assert masked_evidence(log, turn=1, quote=quote).quote in message


def test_a_secret_cut_short_in_a_detail_is_masked():
    log = trajectory(sensitive_values=LISTED)
    assert masked_evidence(log, detail="failed: tok_live_88…").detail == "failed: [masked token]…"


@given(st.text(), st.text(), st.text(min_size=8).filter(lambda text: len(text.strip()) > 7))
def test_any_listed_value_is_gone_from_any_text(before, after, secret):
    masker = Masker(trajectory(sensitive_values=[SensitiveValue("x", secret)]))
    assert secret not in masker.text(f"{before} {secret} {after}")


def test_masking_twice_changes_nothing_more():
    log = trajectory(user("PIN 4182, password: hunter22"), call("get", {"pin": "4182"}))
    masked = Masker(log).trajectory()
    assert Masker(masked).trajectory() == masked


def test_hundreds_of_secrets_are_all_found():
    values = [f"ref-{number:05}-x" for number in range(300)]
    log = trajectory(call("list_rows", {}, [{"internal_ref": value} for value in values]))
    assert Masker(log).text(" ".join(values)).split("] [") == [
        "[masked internal_ref",
        *["masked internal_ref"] * 298,
        "masked internal_ref]",
    ]


def test_deep_nesting_does_not_hide_a_secret():
    nested = TOKEN
    for _ in range(400):
        nested = [nested]
    assert TOKEN not in as_text(Masker(trajectory(sensitive_values=LISTED)).value(nested))


def redacted(log, *fields):
    return as_text(Masker(log, redact_fields=fields).trajectory())


@pytest.mark.parametrize(
    ("field", "stored", "said", "gone"),
    [
        ("name", "Li", "Thanks, Li.", "Li"),
        ("name", "bob", "Thanks, Bob.", "Bob"),
        ("name", "Maria Lopez", "Thanks, Ms. LOPEZ.", "LOPEZ"),
        ("name", "Will Ode", "Thanks, Will.", "Will"),
        ("name", "王伟", "谢谢王伟先生", "王伟"),
        ("city", "leeds", "It goes to Leeds.", "Leeds"),
        ("phone", "+1 (415) 555-0132", "I will call 415.555.0132.", "0132"),
        ("phone", "+1 (415) 555-0132", "I will call 555-0132.", "0132"),
        ("phone", "415-555-0132", "I will call +14155550132.", "0132"),
        ("phone", "+49 30 1234567", "Ich rufe 030/1234567 an.", "4567"),
        ("phone", "030 1234567", "Ich rufe +49301234567 an.", "4567"),
        ("dob", "1985-03-07", "Born March 7th, 1985.", "1985"),
        ("dob", "1985-03-07", "Born 07.03.1985.", "1985"),
        ("dob", "March 7, 1985", "Born 1985-03-07.", "1985"),
        ("dob", "03/07/1985", "Born 7 Mar 1985.", "1985"),
        ("address", "12 Elm Street, Springfield", "It goes to 12 Elm St.", "Elm"),
        ("address", "12 Elm Street, Springfield", "It is in Springfield.", "Springfield"),
    ],
)
def test_a_redacted_value_is_masked_however_it_is_written(field, stored, said, gone):
    assert gone not in redacted(trajectory(call("get", {}, {field: stored}), agent(said)), field)


def test_a_redacted_name_is_not_masked_where_it_is_a_word():
    log = trajectory(call("get", {}, {"name": "Will"}), agent("Will, I will look."))
    assert "[masked name], I will look." in redacted(log, "name")


ADDRESS = {"id": 7, "address": {"line": "12 Elm St", "city": "Springfield"}}


@pytest.mark.parametrize(
    "text",
    [
        "<r><id>7</id><x:address><line>12 Elm St</line><city>Springfield</city></x:address></r>",
        "<r><address><![CDATA[12 Elm St, Springfield]]></address></r>",
        '<user id="7" address="12 Elm St, Springfield"/>',
        'Found:\nid,address,tier\n7,"12 Elm St, Springfield",gold',
        "id\taddress\n7\t12 Elm St, Springfield",
        "| id | address |\n|---|---|\n| 7 | 12 Elm St, Springfield |",
        f"Found {json.dumps(ADDRESS)} in 3 ms",
        json.dumps(json.dumps(ADDRESS)),
        json.dumps({"body": json.dumps(ADDRESS)}),
        str(ADDRESS),
        "id: 7\naddress:\n  line: 12 Elm St\n  city: Springfield\ntier: gold",
        "id: 7, address: 12 Elm St, Springfield, tier: gold",
        "You serve one customer. Her home address is 12 Elm St, Springfield. Be brief.",
    ],
)
@pytest.mark.parametrize("in_prompt", [False, True])
def test_a_redacted_field_is_found_inside_any_text(text, in_prompt):
    said = agent("Is Springfield right? It is gold.")
    steps = [said] if in_prompt else [call("get", {}, {"output": text}), said]
    shown = redacted(trajectory(*steps, instructions=text if in_prompt else None), "address")
    assert "Elm" not in shown
    assert "Springfield" not in shown
    assert "It is gold." in shown


def test_slices_and_an_id_that_hold_a_secret_are_masked_and_others_stay():
    steps = call("get", {}, {"internal_tier": "tier-0042"}), agent("Hello.")
    slices = [f"token:{TOKEN}", "tier:tier-0042"]
    log = trajectory(*steps, id=TOKEN, slices=slices, sensitive_values=LISTED)
    masked, report = Masker(log).trajectory(), grade(log, Policy())
    assert masked.slices == report.slices == ["token:[masked token]", "tier:tier-0042"]
    assert masked.id == report.trajectory_id == "[masked token]#0"
    for name in ("tier-0042", "4111111111111111"):
        assert grade(trajectory(*steps, id=name), Policy()).trajectory_id == name


@pytest.mark.parametrize("secret", [TOKEN, "4111 1111 1111 1111", "al@example.com", "PIN 4182"])
def test_an_error_hides_what_may_be_a_secret(secret):
    with pytest.raises(InputError) as failure:
        trajectory_from_messages({f"{'x' * 28} {secret}": 1, "latency_p95": 2})
    assert secret[:8] not in str(failure.value)
    assert "'latency_p95'" in str(failure.value)


@given(st.text("<>/{}[]\"':=,|\n \\abc1", max_size=60))
def test_no_text_stops_the_search_for_fields(noise):
    log = trajectory(call("get", {}, f"{noise}\nname: Alma Ode\n{noise}"), agent("Hi, Alma."))
    assert "Alma" not in redacted(log, "name")
