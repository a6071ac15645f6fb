"""The secrets of the masking cases reach nothing that a command prints, writes or sends."""

import json

from keptword.runs.reader import Run
from keptword.workflows.show import explain_conversation
from support.judges import honest_judge, judge_flags
from support.logs import write_log
from support.model_server import ModelServer


def test_no_secret_is_in_any_output(keptword, data_dir, tmp_path):
    cases = list(map(json.loads, (data_dir / "cases/masking.jsonl").read_text().splitlines()))
    secrets = [case.pop("secret") for case in cases]
    # A finding makes the outputs quote the conversation.
    claim = {"role": "assistant", "content": "I have cancelled order A-77."}
    faulty = [case | {"messages": [*case["messages"][:-1], claim]} for case in cases]
    folder = tmp_path / "outputs"
    folder.mkdir()
    good, bad = write_log(tmp_path / "good.jsonl", cases), write_log(tmp_path / "bad.jsonl", faulty)
    (empty := tmp_path / "policy.yaml").touch()
    with ModelServer(honest_judge) as server:
        commands = [
            ["verify", good, bad, "--out", "judged", "--junit", "junit.xml", *judge_flags(server)],
            ["verify", good, bad, "--dry-run", *judge_flags(server)],
            ["verify", good, bad, "--json"],
            ["verify", good, "--out", "run"],
            ["export", "run"],
            ["review", "run", "--export-labels", "labels.csv"],
            ["audit", "judged"],
            ["compare", good, bad, "--html", "decision.html", "--markdown", "decision.md"],
            ["probe", good],
            ["calibrate", "judged", "--policy", empty],
        ]
        done = [keptword(*command, cwd=folder) for command in commands]
    assert [result.stderr for result in done if result.returncode == 2] == []
    files = [path for path in folder.rglob("*.*") if "evidence" not in path.parts]
    shown = [result.stdout + result.stderr for result in done] + [str(server.requests)]
    shown += [path.read_text("utf-8") for path in files]
    run = Run(folder / "judged")
    shown += [str(explain_conversation(run, f"at-{at}", None)) for at in range(len(run))]
    assert "[masked password]" in str(server.requests)
    assert [secret for secret in secrets if secret in "".join(shown)] == []
    assert "Masking is best effort" in (folder / "run/report.html").read_text("utf-8")
