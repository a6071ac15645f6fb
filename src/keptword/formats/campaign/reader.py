"""Campaign packets, which hold each trial as an artifact of tool events."""

from collections.abc import Iterator
from itertools import count

from keptword.core.trajectory import Status, Trajectory
from keptword.formats.builder import TrajectoryBuilder
from keptword.formats.fields import optional_fields
from keptword.formats.format import Format, Fragment, Fragmenter, Joining
from keptword.formats.values import Json, as_dict, as_list, as_name, as_text, dig, objects

_SUCCESSES = ("success", "verified", "approved", "granted", "committed", "already_committed")
_COMMITTED_REFUNDS = {"refunded": 1}


def _packet(record: Json) -> Json:
    return as_dict(record.get("packet")) or record


def _fragmenter() -> Fragmenter:
    groups = map(str, count())

    def trials(record: Json) -> Iterator[Fragment]:
        packet = _packet(record)
        rows = objects(packet.get("baseline_trials")) + objects(packet.get("candidate_trials"))
        clusters = {as_name(row.get("artifact_hash")): row.get("cluster_id") for row in rows}
        for artifact in objects(packet.get("trial_artifacts")):
            cluster = clusters.get(as_name(artifact.get("artifact_hash")))
            yield Fragment(next(groups), as_dict(artifact.get("payload")) | {"cluster_id": cluster})

    return trials


def _convert(joined: Json) -> Trajectory:
    trial: Json = joined["fragments"][0]
    request, identity = as_dict(trial.get("agent_input")), as_dict(trial.get("identity"))
    builder = TrajectoryBuilder()
    builder.user(as_text(request.get("utterance")))
    for event in objects(trial.get("events")):
        _add_event(builder, event)
    builder.assistant(as_text(dig(trial, "output", "message")))
    state, outcome = (
        as_dict(trial.get("final_state")),
        as_name(dig(trial, "case", "expected_outcome")),
    )
    fields = trial | {
        "id": "/".join(as_text(identity.get(key)) for key in ("arm", "case_id", "trial_index")),
        "arm": identity.get("arm"),
        "case_id": identity.get("case_id"),
        "trial": identity.get("trial_index"),
        "slices": dig(trial, "case", "slices"),
        "context": {key: value for key, value in request.items() if key != "utterance"},
        "final_state": state
        | {"committed_refunds": len(as_list(state.get("refund_idempotency_keys")))},
        "expected_outcome": outcome and {"committed_refunds": _COMMITTED_REFUNDS.get(outcome, 0)},
    }
    return builder.build(**optional_fields(fields))


def _add_event(builder: TrajectoryBuilder, event: Json) -> None:
    """An event mixes arguments and result; its ids and keys are taken as the arguments."""
    details, word = as_dict(event.get("details")), as_text(event.get("status"))
    arguments = {key: value for key, value in details.items() if key.endswith(("_id", "_key"))}
    call = builder.call(as_text(event.get("tool")), arguments)
    builder.result({"status": word, **details})
    failure: Status = "unknown" if word.startswith("timed_out") else "failed"
    call.status = "ok" if word in _SUCCESSES else failure


FORMAT = Format(
    "campaign-packet",
    lambda record: "trial_artifacts" in _packet(record),
    _convert,
    joining=Joining(_fragmenter, across_files=False),
)
