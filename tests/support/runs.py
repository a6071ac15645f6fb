"""Builds small run folders."""

from keptword.checks.grading import grade
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.runs.seal import read_seal, write_seal
from keptword.runs.writer import RunWriter
from support.conversations import agent, trajectory, user


def greeting(number):
    return trajectory(user("Hello"), agent(f"Hello, caller {number}."), id=f"c{number}")


def open_writer(path, **overrides):
    defaults = {"kind": "verify", "settings": {}, "policy": store_policy(Policy())}
    return RunWriter(path, **defaults | overrides)


def append(writer, trajectories):
    for item in trajectories:
        writer.append(item, grade(item, Policy()))


def sealed_run(path, trajectories):
    with open_writer(path) as writer:
        append(writer, trajectories)
        writer.seal()
    return path


def as_another_version(run):
    manifest, field = run / "manifest.json", '"verifier_version": "'
    manifest.write_text(manifest.read_text().replace(field, f"{field}0.0-"))
    write_seal(run, read_seal(run).conversations)
    return run
