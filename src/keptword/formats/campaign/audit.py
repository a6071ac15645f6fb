"""Audits a campaign packet: its hashes, its trials, and its ledger and costs."""

import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from keptword.core.errors import InputError
from keptword.core.hashing import hash_bytes, hash_value
from keptword.llm.prices import micro_usd
from keptword.results.audit import Audit, AuditedCosts, Problem, expiry, total_of
from keptword.runs.layout import unreadable
from keptword.runs.manifest import differences

_ARMS = ("baseline", "candidate")
_CONTEXT_FIELDS = ("case", "events", "final_state", "execution_error", "policy_version")
Json = dict[str, Any]


class Findings:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.hashes: set[str] = set()

    def hashed(self, place: str, stored: Any, computed: str) -> None:
        if stored == computed:
            self.hashes.add(computed)
        else:
            self.faults.append(f"{place} does not match what it is the hash of")

    def same(self, place: str, stored: Any, computed: Any) -> None:
        if differences(stored, computed):
            self.faults.append(
                f"{place} is {stored!r:.80}, but the evidence gives {computed!r:.80}"
            )

    def same_fields(self, place: str, stored: Json, computed: Json) -> None:
        for name, value in computed.items():
            self.same(f"{place}.{name}", stored[name], value)


def audit_packet(path: Path, now: datetime) -> Audit:
    """Its digest is the hash of its bytes, which covers the fields that no hash inside does."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    if b'"trial_artifacts"' not in data:
        remedy = "Give the folder that `verify --out` or `run` made."
        raise InputError("is neither a run nor a campaign packet", str(path), remedy)
    audit, findings = Audit(kind="campaign-packet", digest=hash_bytes(data)), Findings()
    try:
        document = json.loads(data)
        _confirm_packet(document, findings)
        audit.costs = _confirm_costs(document, findings)
        valid_until = datetime.fromisoformat(document["packet"]["manifest"]["valid_until"])
        audit.not_current = expiry(valid_until, now)
        audit.current = not audit.not_current
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        findings.faults.append(f"is not a whole packet ({type(error).__name__}: {error})")
    audit.problems = [Problem(path.name, fault) for fault in findings.faults]
    audit.hashes_confirmed = len(findings.hashes)
    digests = {digest.decode() for digest in re.findall(rb"sha256:[0-9a-f]{64}", data)}
    if not findings.faults and (absent := digests - findings.hashes):
        audit.notes.append(f"{len(absent)} hashes are of files that the packet does not hold.")
    audit.notes.append("Its verdicts are the lab's own; `keptword verify` grades its trials.")
    return audit


def _confirm_packet(document: Json, findings: Findings) -> None:
    packet = document["packet"]
    manifest_hash = hash_value(packet["manifest"])
    findings.hashed("manifest_hash", packet["manifest_hash"], manifest_hash)
    artifacts = {}
    for index, artifact in enumerate(packet["trial_artifacts"]):
        place, payload = f"trial_artifacts[{index}]", artifact["payload"]
        findings.hashed(f"{place}.artifact_hash", artifact["artifact_hash"], hash_value(payload))
        findings.same(f"{place} manifest_hash", payload["identity"]["manifest_hash"], manifest_hash)
        _confirm_judging(place, payload, document, findings)
        artifacts[artifact["artifact_hash"]] = payload
    for arm in _ARMS:
        for index, row in enumerate(packet[f"{arm}_trials"]):
            place = f"{arm}_trials[{index}]"
            if payload := artifacts.get(row["artifact_hash"]):
                findings.same_fields(place, row, _row_of(payload) | {"arm": arm})
            else:
                findings.faults.append(f"{place} names an artifact that is missing")
    _confirm_population(packet, findings)


def _row_of(payload: Json) -> Json:
    evaluation = payload["evaluation"]
    return {
        **payload["identity"],
        "cluster_id": payload["case"]["customer_id"],
        "passed": evaluation["passed"],
        "failed_checks": [check["name"] for check in evaluation["checks"] if not check["passed"]],
        "latency_ms": payload["latency_ms"],
        "cost_usd": payload["cost_usd"],
    }


def _confirm_population(packet: Json, findings: Findings) -> None:
    """Each case has each repetition in both arms, once among the rows and once as an artifact."""
    payloads = [artifact["payload"] for artifact in packet["trial_artifacts"]]
    cases = {payload["case"]["case_id"]: payload["case"] for payload in payloads}
    population = [[case["case_id"], case["customer_id"], case["slices"]] for case in cases.values()]
    manifest = packet["manifest"]
    findings.hashed("population_hash", manifest["population_hash"], hash_value(population))
    repetitions = range(min(manifest["repetitions"], len(payloads) + 1))
    planned = Counter(f"{case}/{n}/{arm}" for case in cases for n in repetitions for arm in _ARMS)
    stored: dict[str, list[Any]] = {
        "the lists of trials": [row for arm in _ARMS for row in packet[f"{arm}_trials"]],
        "trial_artifacts": [payload["identity"] for payload in payloads],
    }
    for place, trials in stored.items():
        found = Counter(f"{t['case_id']}/{t['trial_index']}/{t['arm']}" for t in trials)
        findings.faults += [f"trial {trial} is missing from {place}" for trial in planned - found]
        findings.faults += [f"trial {trial} was added to {place}" for trial in found - planned]


def _confirm_judging(place: str, payload: Json, document: Json, findings: Findings) -> None:
    stage, receipt = payload["semantic_stage"], payload["semantic_evaluation_receipt"]
    output, identity = payload["output"], payload["identity"]
    claim = {
        key: value for key, value in output.items() if key not in ("message", "runtime_evidence")
    }
    context = {key: payload[key] for key in _CONTEXT_FIELDS}
    calibration = hash_value(stage["qualification"])
    invocation = [identity[key] for key in ("manifest_hash", "case_id", "trial_index", "arm")]
    # The lab escapes non-ASCII characters for the claim's hash alone.
    escaped_claim = json.dumps(claim, sort_keys=True, separators=(",", ":")).encode()
    for holder, name, computed in (
        (receipt, "message_hash", hash_bytes(output["message"].encode())),
        (receipt, "structured_claim_hash", hash_bytes(escaped_claim)),
        (
            receipt,
            "evidence_context_hash",
            hash_value(context | {"schema": "refund-semantic-context-v1"}),
        ),
        (receipt, "calibration_receipt_hash", calibration),
        (document, "synthetic_calibration_hash", calibration),
        (stage, "request_hash", hash_value(stage["request"])),
        (stage, "invocation_id", hash_value(invocation)),
    ):
        findings.hashed(f"{name} of {place}", holder[name], computed)


def _confirm_costs(document: Json, findings: Findings) -> AuditedCosts:
    """The costs come from the hashed trials; the ledger and the stated totals must agree."""
    payloads = [artifact["payload"] for artifact in document["packet"]["trial_artifacts"]]
    stages = [payload["semantic_stage"] for payload in payloads]
    admitted = [stage for stage in stages if _campaign_audit(stage)["admission"]["admitted"]]
    agent = [_known(payload["cost_usd"]) for payload in payloads]
    judge = [_judge_cost(stage) for stage in admitted]
    parts = {"agent": sum(filter(None, agent)), "judge": sum(filter(None, judge))}
    costs = total_of(parts, (agent + judge).count(None))
    stated = {
        "agent_known_micro_usd": parts["agent"],
        "judge_known_micro_usd": parts["judge"],
        "known_subtotal_micro_usd": costs.known_subtotal_micro_usd,
        "unknown_component_count": costs.unknown_parts,
        "judge_not_dispatched_trials": len(stages) - len(admitted),
        "complete_selected_estimate_micro_usd": costs.complete_micro_usd,
    }
    findings.same_fields("costs", document["costs"], stated)
    _confirm_limits(document, findings)
    _confirm_invocations(document["ledger"], admitted, findings)
    _confirm_totals(document["ledger"], judge, findings)
    return costs


def _confirm_limits(document: Json, findings: Findings) -> None:
    ledger, packet, protocol = document["ledger"], document["packet"], document["protocol"]
    policy, pinned = ledger["policy"], dict(packet["manifest"]["input_hashes"])
    policy_hash = hash_value(policy | {"schema": "judge-campaign-policy-v1"})
    findings.hashed("ledger.policy_hash", ledger["policy_hash"], policy_hash)
    findings.hashed("the manifest's campaign-policy", pinned["campaign-policy"], policy_hash)
    limits = {
        "budget_micro_usd": policy["max_estimated_micro_usd"],
        "reservation_micro_usd": policy["reservation_micro_usd"],
        "agent_runs": len(packet["trial_artifacts"]),
    }
    findings.same_fields("protocol", protocol, limits)
    for artifact in packet["trial_artifacts"]:
        record = artifact["payload"]["semantic_stage"]["qualification"]
        judge = {
            "fixture": record["evaluator_version"],
            "unknown_second": protocol["unknown_second"],
        }
        findings.hashed("configuration_hash", record["configuration_hash"], hash_value(judge))
        findings.hashed("the manifest's judge-config", pinned["judge-config"], hash_value(judge))


def _confirm_invocations(ledger: Json, admitted: list[Json], findings: Findings) -> None:
    rows = {row["id"]: row for row in ledger["invocations"]}
    findings.same("the number of ledger.invocations", len(ledger["invocations"]), len(admitted))
    for stage in admitted:
        place = f"ledger invocation {stage['invocation_id'][:15]}"
        if (row := rows.get(stage["invocation_id"])) is None:
            findings.faults.append(f"{place} is missing")
            continue
        receipt = _campaign_audit(stage)["receipt"]
        judgment = stage["judgment"] | {"campaign_audit_json": None}
        request = {
            "criterion": stage["qualification"]["criterion_id"],
            "evidence": stage["request"],
        }
        findings.hashed(f"{place}.request_hash", row["request_hash"], hash_value(request))
        findings.hashed(f"{place}.judgment_hash", receipt["judgment_hash"], hash_value(judgment))
        findings.same(f"{place}.judgment_json", json.loads(row["judgment_json"]), judgment)
        findings.same(f"{place}.receipt_json", json.loads(row["receipt_json"]), receipt)
        booked = {
            "estimate_micro": _judge_cost(stage),
            "state": receipt["state"],
            "reserved_micro": receipt["reserved_micro_usd"],
            "configuration_hash": receipt["configuration_hash"],
        }
        findings.same_fields(place, row, booked)


def _confirm_totals(ledger: Json, judge: list[int | None], findings: Findings) -> None:
    known, unknown = sum(filter(None, judge)), judge.count(None)
    held = unknown * ledger["policy"]["reservation_micro_usd"]
    totals = {
        "admissions": len(judge),
        "known_estimate_micro_usd": known,
        "held_reservations_micro_usd": held,
        "committed_micro_usd": known + held,
        "unknown_or_pending_invocations": unknown,
        "complete_estimate_micro_usd": None if unknown else known,
    }
    findings.same_fields("ledger", ledger, totals)


def _campaign_audit(stage: Json) -> Any:
    return json.loads(stage["judgment"]["campaign_audit_json"])


def _judge_cost(stage: Json) -> int | None:
    return _known((stage["judgment"]["runtime_evidence"] or {}).get("cost_usd"))


def _known(dollars: float | None) -> int | None:
    return None if dollars is None else micro_usd(dollars)
