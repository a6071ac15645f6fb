"""Joins a campaign packet's ledger to its trials, and adds its costs up again."""

import json
from typing import Any

from keptword.core.hashing import hash_value
from keptword.formats.campaign.findings import Findings, Json
from keptword.llm.prices import micro_usd
from keptword.results.audit import AuditedCosts, total_of


def confirm_costs(document: Json, findings: Findings) -> AuditedCosts:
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
