from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from keptword.core.errors import KeptwordError
from keptword.core.qualification import Scope
from keptword.grading.judging.options import JudgeOptions
from keptword.grading.judging.settings import build_judge
from keptword.judge.qualifications import read_qualification, revoke_qualification, standings
from keptword.llm.models import resolve_model
from keptword.policy.model import Criterion, Policy
from support.judges import SCOPE, qualified

URL = "http://127.0.0.1:8080/v1"
OPTIONS = JudgeOptions(model=resolve_model("openai/fake", URL, "1,1"))


def standing(options, policy=None, scope=SCOPE, served="fake"):
    configuration = build_judge(options, policy or Policy()).configuration
    found = standings(options.qualifications, ["expression_quality"], configuration, scope, served)
    return found["expression_quality"]


def test_a_current_record_counts_whatever_the_price(tmp_path):
    options = replace(qualified(OPTIONS, tmp_path), model=resolve_model("openai/fake", URL, "9,9"))
    found = standing(options)
    assert (found.qualification, found.confidence) == (read_qualification(tmp_path).id, 0.97)
    assert found.advisory is None


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"expires_at": datetime.now(UTC)}, "expired"),
        ({"issued_at": datetime.now(UTC) + timedelta(days=1)}, "future"),
        ({"criteria": []}, "not examined"),
        ({"served_models": ["fake-2024"]}, "another model"),
        ({"scope": replace(SCOPE, languages=frozenset({"de"}))}, "the language en is outside"),
        ({"scope": replace(SCOPE, tools=frozenset())}, "the tool get_order is outside"),
    ],
)
def test_a_record_that_does_not_apply_leaves_the_judge_advisory(tmp_path, changes, reason):
    found = standing(qualified(OPTIONS, tmp_path, **changes))
    assert found.qualification is None
    assert reason in found.advisory


def test_a_new_slice_is_out_of_scope(tmp_path):
    found = standing(qualified(OPTIONS, tmp_path), scope=Scope(slices=frozenset({"vip"})))
    assert "the slice vip" in found.advisory


def test_any_change_to_the_judge_voids_the_record(tmp_path):
    options = qualified(OPTIONS, tmp_path)
    for found in (
        standing(replace(options, model=resolve_model("openai/other", URL, "1,1"))),
        standing(replace(options, model=resolve_model("openai/fake", f"{URL}/b", "1,1"))),
        standing(replace(options, max_output_tokens=50)),
        standing(options, Policy(criteria=[Criterion(id="brief", text="It is brief.")])),
    ):
        assert "changed" in found.advisory


def test_a_revocation_acts_at_once_and_keeps_its_first_reason(tmp_path):
    options = qualified(OPTIONS, tmp_path)
    revoke_qualification(tmp_path, "drift")
    revoke_qualification(tmp_path, "again")
    assert standing(options).advisory.endswith("(drift)")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"errors": 0', '"errors": 1', "edited"), ("qualification/1", "qualification/2", "newer")],
)
def test_an_edited_or_newer_record_is_refused(tmp_path, old, new, message):
    options = qualified(OPTIONS, tmp_path)
    (path,) = options.qualifications
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(KeptwordError, match=message):
        read_qualification(path)
    assert standing(options).advisory
