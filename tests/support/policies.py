"""Loads a policy from text, and lists what one of its rules finds."""

import tempfile
import textwrap
from pathlib import Path

from keptword.checks.grading import grade
from keptword.checks.policies import open_policy
from support.conversations import trajectory

EXAMPLES = Path(__file__).parents[2] / "examples" / "policies"


def policy(text, files=None):
    """The files are gone by the time it is used, as they are for a worker or an audit."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"policy.yaml": text, **(files or {})}.items():
            Path(folder, name).write_text(textwrap.dedent(content), "utf-8")
        return open_policy(Path(folder, "policy.yaml"))


def findings(loaded, check, *steps, **fields):
    report = grade(trajectory(*steps, **fields), loaded)
    return [item for result in report.dimensions for item in result.evidence if item.check == check]


def verdicts(loaded, check, *steps, **fields):
    found = findings(loaded, check, *steps, **fields)
    return ["unchecked" if item.unchecked else item.verdict for item in found]
