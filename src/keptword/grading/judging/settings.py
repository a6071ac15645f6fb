"""Settles who the judge is, and finds what would stop it, before any call is made."""

from typing import Any

import msgspec

from keptword.core.errors import ConfigError
from keptword.grading.judging.options import JudgeOptions
from keptword.judge.criteria import criteria_of
from keptword.judge.prompt import Judge
from keptword.judge.qualifications import read_qualification, record_path
from keptword.llm.client import check_model
from keptword.llm.ledger_store import has_ledger
from keptword.policy.model import Policy
from keptword.runs.reader import check_if_sealed


def build_judge(options: JudgeOptions, policy: Policy) -> Judge:
    if options.model is None:
        raise ConfigError("no judge is named", remedy="Give --judge PROVIDER/MODEL.")
    criteria = criteria_of(policy)
    if not criteria:
        raise ConfigError("the policy turns off every criterion", remedy="Leave out --judge.")
    return Judge(options.model, criteria, options.max_output_tokens)


def judge_settings(options: JudgeOptions, policy: Policy) -> dict[str, Any]:
    """What a run's manifest pins. Raises ConfigError for whatever would stop every call."""
    if options.model is None:
        return {}
    judge = build_judge(options, policy)
    check_model(judge.model, options.limits)
    check_reuse(options)
    records = {str(record_path(p).resolve()): read_qualification(p) for p in options.qualifications}
    return {
        "judge": {
            "model": str(judge.model),
            "configuration": judge.configuration,
            "qualifications": sorted(record.id for record in records.values()),
            "price": msgspec.to_builtins(judge.model.price),
            **({"selection": msgspec.to_builtins(options.selection)} if options.selection else {}),
        },
        "qualification_files": {record.id: path for path, record in records.items()},
        "limits": msgspec.to_builtins(options.limits),
    }


def check_reuse(options: JudgeOptions) -> None:
    for folder in options.reuse:
        check_if_sealed(folder)
        if not has_ledger(folder):
            raise ConfigError(
                "holds no ledger", str(folder), "--reuse takes the --out folder of a judged run."
            )
