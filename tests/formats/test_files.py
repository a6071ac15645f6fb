import gzip
import json

from keptword.formats.files import LogFile
from keptword.formats.reading import read_trajectories
from support.logs import CHAT, save
from support.runs import greeting, sealed_run


def ids(*paths):
    return [trajectory.id for trajectory in read_trajectories(paths)]


def test_a_folder_gives_its_logs_in_order_and_says_what_it_skipped(tmp_path, caplog):
    save(tmp_path, CHAT, "b/chat.json")
    save(tmp_path, gzip.compress(json.dumps(CHAT).encode()), "a.jsonl.gz")
    for name in ("MANIFEST.json", "LICENSE", ".git/x.json", "run/reports.jsonl"):
        save(tmp_path, "{}", name)
    save(tmp_path, {"schema": "keptword.run/1"}, "run/manifest.json")
    assert ids(tmp_path) == ["a.jsonl#0", "b/chat.json#0"]
    assert "'LICENSE', 'MANIFEST.json'" in caplog.text


def test_a_run_given_by_name_is_read_from_its_evidence(tmp_path):
    assert ids(sealed_run(tmp_path, [greeting(7)])) == ["c7"]


def test_files_of_one_name_get_different_ids(tmp_path):
    paths = [save(tmp_path, CHAT, f"{arm}/log.json") for arm in ("old", "new")]
    assert ids(*paths) == [f"{path}#0" for path in paths]


def test_a_file_given_twice_is_read_once(tmp_path):
    path = save(tmp_path, CHAT, "sub/log.json")
    assert len(ids(tmp_path, path, path)) == 1


def test_a_missing_file_and_an_empty_folder_cost_no_other(tmp_path):
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "gone.json", tmp_path / "empty", save(tmp_path, CHAT)]
    missing, empty, trajectory = read_trajectories(paths)
    assert "no such file" in str(missing)
    assert "holds no logs" in str(empty)
    assert trajectory.id == "log.json#0"


def test_an_empty_name_is_not_the_current_folder():
    assert ["no such file" in str(item) for item in read_trajectories([""])] == [True]


def test_saved_standard_input_keeps_its_name(tmp_path):
    assert ids(LogFile("-", "stdin", str(save(tmp_path, CHAT)))) == ["stdin#0"]
