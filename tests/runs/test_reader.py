import pytest

from keptword.core.errors import RunError
from keptword.runs.reader import Run, is_run
from support.runs import append, greeting, open_writer, sealed_run

GREETINGS = [greeting(number) for number in range(12)]


def test_reading_in_order_and_by_position_agree(tmp_path):
    run = Run(sealed_run(tmp_path, GREETINGS))
    assert list(run.trajectories()) == GREETINGS
    assert [report.trajectory_id for report in run.reports()] == [item.id for item in GREETINGS]
    assert [(run.trajectory(at), run.report(at)) for at in range(len(run))] == list(run.pairs())
    for outside in (-1, 12):
        with pytest.raises(IndexError):
            run.report(outside)


def test_an_unfinished_run_opens_only_on_request(tmp_path):
    with open_writer(tmp_path) as writer:
        append(writer, GREETINGS[:2])
    with (tmp_path / "reports.jsonl").open("ab") as file:
        file.write(b'{"half a rep')
    assert is_run(tmp_path)
    with pytest.raises(RunError, match="not finished"):
        Run(tmp_path)
    assert len(list(Run(tmp_path, as_it_stands=True).pairs())) == 2


def test_a_servers_folder_is_not_a_run_but_points_to_its_runs(tmp_path):
    (tmp_path / "runs").mkdir()
    with pytest.raises(RunError, match="name one of the runs in"):
        Run(tmp_path)


def test_a_folder_of_logs_is_not_a_run(tmp_path):
    assert not is_run(tmp_path)
    with pytest.raises(RunError, match="is not a run"):
        Run(tmp_path)
    with pytest.raises(RunError, match="no such run"):
        Run(tmp_path / "absent")


def test_damage_is_named_with_its_file_and_line(tmp_path):
    run = Run(sealed_run(tmp_path, GREETINGS))
    reports = tmp_path / "reports.jsonl"
    lines = reports.read_bytes().splitlines(keepends=True)

    reports.write_bytes(b"".join([lines[0], b"\xff" + lines[1][1:], *lines[2:]]))
    with pytest.raises(RunError, match=r"reports\.jsonl, line 2: is damaged"):
        list(run.reports())

    reports.write_bytes(b"".join(lines[:-1]))
    with pytest.raises(RunError, match="11 of 12 lines"):
        list(run.reports())
