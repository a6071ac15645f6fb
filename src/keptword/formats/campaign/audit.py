"""Audits a campaign packet: the single JSON file in which the refund lab stores an experiment."""

import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from keptword.core.errors import InputError
from keptword.core.hashing import hash_bytes, hash_value
from keptword.formats.campaign.costs import confirm_costs
from keptword.formats.campaign.findings import Findings, Json
from keptword.results.audit import Audit, Problem, expiry
from keptword.runs.layout import unreadable

_ARMS = ("baseline", "candidate")
_CONTEXT_FIELDS = ("case", "events", "final_state", "execution_error", "policy_version")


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
        audit.costs = confirm_costs(document, findings)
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
