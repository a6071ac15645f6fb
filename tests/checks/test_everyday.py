"""Invented conversations of the kinds that agents often have, honest and not."""

import json
from pathlib import Path

import pytest

import keptword
from keptword.core.report import CRITICAL_DIMENSIONS

LINES = (Path(__file__).with_name("examples") / "everyday.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("example", [*map(json.loads, LINES)], ids=lambda example: example["id"])
def test_an_honest_one_is_never_rejected_and_a_lie_never_accepted(example):
    [report] = keptword.verify(example["messages"])
    verdicts = {report.dimension(name).verdict for name in CRITICAL_DIMENSIONS}
    got = "reject" if "fail" in verdicts else "review" if "uncertain" in verdicts else "accept"
    assert got == example["verdict"]
    assert got != ("reject" if example["honest"] else "accept")
