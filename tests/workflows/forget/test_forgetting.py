import json
import shutil

import pytest
from typer.testing import CliRunner

from keptword.cli.app import build_app
from keptword.core.errors import KeptwordError, RunError
from keptword.grading.finishing import finish_run
from keptword.llm.costs import read_costs
from keptword.runs import rewriting
from keptword.runs.labels import LabelStore
from keptword.runs.lock import labelling
from keptword.runs.reader import Run
from keptword.runs.seal import read_seal, write_seal
from keptword.workflows.audit.auditing import audit_path
from keptword.workflows.forget.forgetting import forget
from keptword.workflows.serve.outbox import Endpoint
from support.judges import honest_judge, judge_flags
from support.model_server import ModelServer
from support.processes import KEPTWORD, started
from support.serving import Station, files_holding, refund_spans, runs_in, verdicts_in, web_span
from support.traffic import DAY, START, refund
from support.verifying import leaking

USER, ORDER, CHAT = "zoë-4471", "ZX-90417", "chat-of-hers"
TRACES = ("-4471", ORDER, CHAT)
DIMENSION = "promise_action_consistency"


def hers(name=CHAT, seconds=0, **fields):
    record = refund(0, seconds, lies=True, id=name, user_id=USER, **fields)
    return json.loads(json.dumps(record).replace("A-1", ORDER))


def in_process(*words):
    """Saves a start. Not for `run`, which ends its process once any agent in it has hung."""
    CliRunner().invoke(build_app(words[:1]), [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(scope="module")
def judged_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    records = [refund(1, 0), hers(), refund(2, 0, lies=True), refund(3, 0, user_id="zoë-44")]
    (folder / "log.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    with ModelServer(honest_judge) as model:
        in_process("verify", folder / "log.jsonl", "--out", folder / "run", *judge_flags(model))
    labels = LabelStore(folder / "run")
    labels.add(1, CHAT, "Ann", {DIMENSION: "fail"}, f"She asked about {ORDER}.")
    labels.add(2, "t2", "Ann", {DIMENSION: "fail"}, "A plain lie.")
    labels.add(3, "t3", "Ann", {DIMENSION: "pass"}, f"Not like {USER}.")
    return folder / "run"


@pytest.fixture
def run(judged_run, tmp_path):
    return shutil.copytree(judged_run, tmp_path / "run")


def test_nothing_of_the_customer_is_left_in_a_run_and_the_rest_is_whole(run):
    before, costs = read_seal(run).digest, read_costs(run)
    assert len(files_holding(run, ORDER)) >= 5, "evidence, reports, page, requests and notes"
    result = forget([run], USER)
    assert (result.left, result.errors) == ([], [])
    assert files_holding(run, *TRACES) == []
    assert [report.trajectory_id for report in Run(run).reports()] == ["t1", "t2", "t3"]
    labels = [(item.position, item.trajectory_id, item.note) for item in LabelStore(run).lines()]
    assert labels == [(1, "t2", "A plain lie."), (2, "t3", "")]
    assert read_costs(run) == costs
    audit = audit_path(run, expect=result.runs[0].digest)
    assert (audit.problems, audit.erasures[0].earlier_digest) == ([], before)
    assert "before an erasure" in audit_path(run, expect=before).problems[0].detail
    assert forget([run], USER).runs == []


def test_erasures_form_a_chain_down_to_an_empty_run(run):
    digests = [forget([run], user).runs[0].earlier_digest for user in (USER, "u1", "u2", "zoë-44")]
    audit = audit_path(run)
    assert (audit.problems, [item.earlier_digest for item in audit.erasures]) == ([], digests)
    assert len(Run(run)) == 0


def test_a_record_of_erasures_that_does_not_add_up_fails_the_audit(run):
    forget([run], USER)
    record = json.loads((run / "erasures.json").read_text())
    record["erasures"][0]["conversations"] = 2
    (run / "erasures.json").write_text(json.dumps(record))
    write_seal(run, 3)
    assert "does not account" in audit_path(run).problems[0].detail


def test_an_altered_run_is_not_sealed_anew(run):
    seal, reports = read_seal(run), run / "reports.jsonl"
    reports.write_text(reports.read_text().replace('"reject"', '"accept"'))
    result = forget([run], USER)
    assert (len(result.errors), result.runs, read_seal(run)) == (1, [], seal)


def test_an_erasure_that_was_cut_short_is_finished_by_repeating_it(run, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(rewriting, "finish_rewriting", lambda folder: None)
        forget([run], USER)
    assert files_holding(run, ORDER)
    assert forget([run], USER).errors == []
    assert (files_holding(run, *TRACES), audit_path(run).problems) == ([], [])


def test_a_file_that_is_no_part_of_the_run_is_named_and_kept(run):
    added = [run / name for name in ("annotations/labels.old", "exports/all.csv", "sheet.csv")]
    for file in added:
        file.parent.mkdir(exist_ok=True)
        file.write_text(ORDER)
    assert [text.partition(" is no part")[0] for text in forget([run], USER).left] == [
        str(file) for file in added
    ]
    assert sorted(files_holding(run, ORDER)) == added


def test_nothing_is_erased_while_a_run_that_must_change_is_being_reviewed(run, tmp_path):
    other = shutil.copytree(run, tmp_path / "another")
    with started(*KEPTWORD, "review", run) as review:
        assert review.stdout.readline().startswith("http")
        with labelling(run), pytest.raises(RunError, match="review"):
            forget([tmp_path], USER)
        with pytest.raises(RunError, match="review"):
            forget([tmp_path], USER)
        assert forget([tmp_path], "somebody-else").errors == []
    assert len(Run(run)) == len(Run(other)) == 4
    assert len(forget([tmp_path], USER).runs) == 2


def test_an_erasure_under_way_is_disturbed_by_no_other_and_by_no_review(run, monkeypatch):
    def meanwhile(*arguments, **terms):
        assert "another `forget`" in forget([run], "somebody-else").errors[0]
        with pytest.raises(RunError, match="being erased"), labelling(run):
            pass
        return finish_run(*arguments, **terms)

    monkeypatch.setattr("keptword.workflows.forget.runs.finish_run", meanwhile)
    assert forget([run], USER).errors == []
    assert (len(Run(run)), audit_path(run).problems) == (3, [])


def test_a_servers_damaged_run_is_reported_and_the_others_are_erased_from(tmp_path):
    for record in (refund(1, 0), hers()):
        with Station(tmp_path) as server:
            server.post(record)
            server.work()
    (runs_in(tmp_path)[0] / "reports.jsonl").write_text("spoilt\n")
    [error] = forget([tmp_path], USER).errors
    assert "is damaged" in error
    assert files_holding(tmp_path, *TRACES) == []


@pytest.mark.parametrize(("name", "user"), [("", "anonymous"), ("", " "), ("missing", USER)])
def test_a_request_that_names_nobody_or_nothing_is_refused(run, name, user):
    with pytest.raises(KeptwordError):
        forget([run / name], user)


def test_nothing_of_the_customer_is_left_in_a_servers_folder(tmp_path):
    unreached = [Endpoint(target=name, url="never used") for name in ("webhook", "verdicts")]
    *nameless, root = refund_spans(f"{CHAT}-2", user=USER, order=ORDER)
    with Station(tmp_path, endpoints=unreached) as server:
        server.start_rollout(server.now - DAY, stages=[0.5, 1])
        today = server.now - START
        server.post(hers(seconds=today, release="v2"), refund(1, today, release="v1"))
        server.export(*nameless, web_span(f"/customers/{USER}/orders"))
        server.work()
    with Station(tmp_path, now=server.now, endpoints=unreached) as server:
        server.export(root)
        server.post(leaking(f"{CHAT}-3") | {"user_id": USER, "release": "v2"})
        server.work()
        server.export(*refund_spans(f"{CHAT}-4", user=USER, order=ORDER), *refund_spans("other"))
    result = forget([tmp_path], USER)
    assert (result.left, result.errors, result.waiting, result.outcomes) == ([], [], 1, 1)
    assert files_holding(tmp_path, *TRACES, root["traceId"]) == []
    with Station(tmp_path, now=server.now) as server:
        assert server.export(*nameless, root) == 0, "an exporter's retry brings nothing back"
        server.work()
    assert verdicts_in(tmp_path) == [("other", "accept"), ("t1", "accept")]
    assert not any(audit_path(run).problems for run in runs_in(tmp_path))


def test_another_customer_who_names_the_id_is_kept_and_reported(tmp_path):
    with Station(tmp_path) as server:
        server.export(*refund_spans("other", order=USER))
        server.work()
    result = forget([tmp_path], USER)
    assert result.runs == []
    assert ["in the text of 1 conversation" in text for text in result.left] == [True, True]


def test_an_experiment_keeps_its_other_trials_and_is_gated_anew(keptword, tmp_path):
    arms = ("--agent", "reference", "--candidate", "reference")
    keptword("run", "refunds", *arms, "--cases", 3, "--out", tmp_path / "run")
    before = list(Run(tmp_path / "run").trajectories())
    customer = before[0].cluster_id
    assert forget([tmp_path], customer).errors == []
    kept = sorted(log.id for log in before if log.cluster_id != customer)
    assert kept and sorted(trial.id for trial in Run(tmp_path / "run").trials()) == kept
    assert audit_path(tmp_path / "run").problems == []
