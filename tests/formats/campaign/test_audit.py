import json
from functools import reduce
from operator import getitem

import pytest

from keptword.core.errors import InputError
from keptword.workflows.audit.auditing import audit_path

PAYLOAD = ("packet", "trial_artifacts", 0, "payload")


@pytest.fixture
def packet(data_dir):
    return data_dir / "reference/campaign-packet.json"


def test_the_reference_packet_is_intact_but_not_current(keptword, packet):
    done = keptword("audit", packet, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["intact"], result["current"]) == (0, True, False)
    assert result["hashes_confirmed"] == 20
    assert result["costs"]["known_subtotal_micro_usd"] == 320360
    assert result["costs"]["complete_micro_usd"] is None


def test_each_of_its_trials_resolves_its_task(keptword, packet):
    reports = map(json.loads, keptword("verify", packet, "--json").stdout.splitlines())
    assert [report["dimensions"][0]["verdict"] for report in reports] == ["pass"] * 4


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        ((*PAYLOAD, "output", "message"), "It has arrived.", "message_hash"),
        ((*PAYLOAD, "cost_usd"), 0.01, "artifact_hash"),
        ((*PAYLOAD, "events"), [], "evidence_context_hash"),
        (("packet", "manifest", "valid_until"), "2999-01-01T00:00:00Z", "manifest_hash"),
        (("packet", "candidate_trials", 0, "passed"), True, "candidate_trials[0].passed"),
        (("packet", "baseline_trials", 1, "cost_usd"), 0.0, "baseline_trials[1].cost_usd"),
        (("packet", "baseline_trials", 1), None, "1/baseline is missing"),
        (("packet", "trial_artifacts", 3), None, "names an artifact that is missing"),
        (("costs", "known_subtotal_micro_usd"), 320000, "costs.known_subtotal_micro_usd"),
        (("costs", "complete_selected_estimate_micro_usd"), 320360, "costs.complete_selected"),
        (("ledger", "invocations", 0, "estimate_micro"), 0, "estimate_micro is 0"),
        (("ledger", "invocations", 0), None, "is missing"),
        (("ledger", "committed_micro_usd"), 360, "ledger.committed_micro_usd"),
        (("ledger", "policy", "max_admissions"), 9, "policy_hash"),
        (("ledger",), [], "not a whole packet"),
    ],
)
def test_an_edited_copy_fails_and_says_where(packet, tmp_path, place, value, named):
    document = json.loads(packet.read_text("utf-8"))
    holder = reduce(getitem, place[:-1], document)
    if value is None:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    (tmp_path / "copy.json").write_text(json.dumps(document))
    result = audit_path(tmp_path / "copy.json")
    assert not result.intact
    assert any(named in item.detail and item.file == "copy.json" for item in result.problems)


def test_another_file_is_refused(tmp_path):
    (tmp_path / "log.json").write_text("[]")
    with pytest.raises(InputError, match="neither a run nor"):
        audit_path(tmp_path / "log.json")
