"""What an experiment's manifest says, so that a resume or an audit can tell what has changed."""

import subprocess
import threading
from pathlib import Path
from typing import Any

import msgspec

from keptword.core.errors import RunError
from keptword.core.hashing import hash_file, hash_value
from keptword.grading.judging.settings import judge_settings
from keptword.runs.manifest import working_folder
from keptword.runs.writer import RunWriter
from keptword.sandbox.agents import AgentFunction
from keptword.sandbox.importing import source_files
from keptword.sandbox.models import Player
from keptword.sandbox.pins import READS_FILE, FilesRead, Pins, changed_files, files_read
from keptword.sandbox.worlds import BUILT_IN_SUITES
from keptword.workflows.experiment.baseline import StoredBaseline
from keptword.workflows.experiment.plan import Experiment


class ReadsRecord:
    """Keeps the run's list of the files that were read. Thread-safe."""

    def __init__(self, writer: RunWriter, experiment: Experiment) -> None:
        """Refuses a run whose trials read something that has changed since."""
        self._writer = writer
        self._reads = experiment.reads
        self._stored = files_read(writer.path)
        self._lock = threading.Lock()
        if changed := changed_files(self._stored):
            problem = f"holds a different run: {changed[0]}, which its trials read, has changed"
            remedy = "Choose another --out, or delete the folder to start again."
            raise RunError(problem, str(writer.path), remedy)

    def update(self, *, with_modules: bool = False) -> None:
        """Modules that were imported late are slow to list, so that is done once."""
        pinned = self._writer.manifest.settings["inputs"]
        own_folder = self._writer.path.absolute()
        with self._lock:
            late = source_files([], self._reads.folders) if with_modules else ()
            found = {path: hash_file(path) for path in late} | self._reads.hashes()
            hashes = self._stored | {str(p): found[p] for p in found if own_folder not in p.parents}
            inputs = {name: h for name, h in sorted(hashes.items()) if h and name not in pinned}
            if inputs != self._stored:
                self._writer.write_json(READS_FILE, FilesRead(hashes=inputs))
                self._stored = inputs


def manifest_settings(experiment: Experiment) -> dict[str, Any]:
    """All that must be the same for a run to be resumed."""
    options = experiment.request.options
    return {
        **msgspec.to_builtins(_pins(experiment)),
        "limits": msgspec.to_builtins(options.limits),
        **judge_settings(options, experiment.policy),
    }


def manifest_pins() -> dict[str, Any]:
    """Recorded at the start, and free to differ on resume: the input hashes tell what matters."""
    return {"cwd": working_folder(), "code_revision": _code_revision()}


def _pins(experiment: Experiment) -> Pins:
    suite, request = experiment.suite, experiment.request
    return Pins(
        suite={
            "name": suite.name,
            "world": next(iter(suite.code), ""),
            "hash": suite.hash_with(experiment.cases),
        },
        case_ids=[case.id for case in experiment.cases],
        trials=request.trials,
        seed=request.seed,
        trial_limits=msgspec.structs.asdict(experiment.limits),
        agents={
            arm: _described(agent) | ({"guard": True} if arm == request.guarded_arm else {})
            for arm, agent in experiment.arms.items()
        },
        customer=_described(experiment.customer) if experiment.customer else None,
        gate=msgspec.to_builtins(experiment.gate),
        input_hashes={str(path): hash_file(path) for path in sorted(_input_files(experiment))},
        valid_days=suite.terms.valid_days,
        case_hashes={case.id: hash_value(case) for case in experiment.cases},
    )


def _described(agent: AgentFunction | Player | StoredBaseline) -> dict[str, Any]:
    if isinstance(agent, StoredBaseline):
        return {"run": str(agent.path), "digest": agent.digest}
    if isinstance(agent, AgentFunction):
        return {"function": agent.reference}
    described: dict[str, Any] = msgspec.to_builtins(agent)
    return described | {"instructions": agent.instructions and hash_value(agent.instructions)}


def _input_files(experiment: Experiment) -> set[Path]:
    """The user's files. A built-in suite is pinned by its hash and by keptword's version."""
    suite, request = experiment.suite, experiment.request
    paths = [request.policy, request.gate]
    for pinned in request.pinned:
        inside = (p for p in pinned.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
        paths += inside if pinned.is_dir() else [pinned]
    paths += [Path(file) for player in experiment.players for file in player.files]
    if suite.name not in BUILT_IN_SUITES:
        paths += [suite.file.path, request.policy or suite.policy_path]
    agents = [a.reference for a in experiment.arms.values() if isinstance(a, AgentFunction)]
    code = source_files([*suite.code, *agents], [suite.folder, Path.cwd()])
    return code | {path.resolve() for path in paths if path}


def _code_revision() -> str | None:
    try:
        git = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True
        )
    except OSError:
        return None
    return git.stdout.strip() if git.returncode == 0 else None
