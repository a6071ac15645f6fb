import json
import pickle

import pytest

import keptword
from support.logs import write_log
from support.verifying import chat, leaking


def test_messages_a_record_and_a_file_give_the_same_verdicts(tmp_path):
    record = chat("a")
    log = write_log(tmp_path / "log.jsonl", [record])
    sources = [record["messages"], iter(record["messages"]), record, log, str(log), [log], tmp_path]
    for source in sources:
        (report,) = keptword.verify(source)
        assert isinstance(report, keptword.Report)
        assert report.dimensions == keptword.verify(log)[0].dimensions


def test_a_policy_applies(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("checks: {listed-secret: warn}")
    (strict,), (lenient,) = (keptword.verify(leaking("a"), policy=file) for file in (None, policy))
    assert strict.dimension("privacy_boundary").verdict == "fail"
    assert lenient.dimension("privacy_boundary").verdict == "uncertain"


def test_unreadable_input_raises_and_keeps_the_rest(tmp_path):
    log = write_log(tmp_path / "log.jsonl", [chat("a"), "{broken", chat("b")])
    with pytest.raises(keptword.PartlyReadError, match=r"line 2.*and 1 more") as raised:
        keptword.verify([log, tmp_path / "absent.json"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert [report.trajectory_id for report in error.reports] == ["a", "b"]
    assert len(error.errors) == 2


@pytest.mark.parametrize(
    "source", [[], {}, None, 7, [1, 2], b"log.jsonl", json.dumps(chat("a") | {"pad": "x" * 500})]
)
def test_what_is_not_a_conversation_is_an_input_error(source):
    with pytest.raises(keptword.InputError):
        keptword.verify(source)


def test_every_public_name_resolves():
    assert all(getattr(keptword, name).__name__ == name for name in keptword.__all__)
    assert not hasattr(keptword, "no_such_name")


@pytest.mark.parametrize("check", [keptword.verify, keptword.assert_kept_word])
def test_likely_mistakes_say_what_to_give_instead(check):
    record = chat("a")
    with pytest.raises(keptword.ConfigError, match="path of a policy file, not dict"):
        check(record, policy={"checks": {}})
    for several in ([record, record], [record["messages"]] * 2):
        with pytest.raises(keptword.InputError, match="one at a time"):
            check(several)
