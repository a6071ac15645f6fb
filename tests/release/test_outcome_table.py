import pytest

from keptword.core.errors import InputError
from keptword.release.outcome_table import is_outcome_table, read_outcome_table
from keptword.release.outcomes import Outcome


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "outcomes.csv"
    path.write_text(text, encoding=encoding)
    assert is_outcome_table(path)
    return list(read_outcome_table(path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, encoding):
    text = (
        "Nightly results;;;;;\r\n\r\nCase ID;Trial;Passed;Cluster ID;Slice;Cost USD\r\n"
        '7.0;1,0;TRUE;José;"vip, es";0,25\r\n;;;;;\r\nb;;;;;\r\n'
    )
    assert read(tmp_path, text, encoding) == [
        Outcome(
            case_id="7",
            trial=1,
            passed=True,
            cluster_id="José",
            slices=("vip", "es"),
            cost_usd=0.25,
        ),
        Outcome(case_id="b", passed=None),
    ]


def test_spellings_of_pass_and_fail(tmp_path):
    words = ["TRUE", "yes", "pass", "1.0", "FALSE", "no", "fail", "0.0"]
    rows = read(tmp_path, "case_id,passed\n" + "".join(f"a,{word}\n" for word in words))
    assert [row.passed for row in rows] == [True] * 4 + [False] * 4


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a,0.5,,", "'0.5' is neither true nor false"),
        (",1,,", "case_id is empty"),
        ("a,1,first,", "'first' is not a whole number"),
        ("a,1,,-5", "'-5' is not an amount"),
        ('a,1,,"1,200"', "thousands or decimals"),
    ],
)
def test_a_bad_row_is_named_and_costs_no_other(tmp_path, row, problem):
    error, good = read(tmp_path, f"case_id,passed,trial,latency_ms\n{row}\nz,1,,\n")
    assert isinstance(error, InputError)
    assert problem in error.problem
    assert error.where.endswith("line 2")
    assert good.case_id == "z"


@pytest.mark.parametrize(
    ("cell", "amount"),
    [("1.850,5", 1850.5), ("1,850.5", 1850.5), ("1 200", 1200), ("$0.125", 0.125), ("n/a", None)],
)
def test_amounts(tmp_path, cell, amount):
    assert read(tmp_path, f"case_id;passed;cost_usd\na;1;{cell}\n")[0].cost_usd == amount


def test_a_total_row_is_no_case(tmp_path):
    rows = read(tmp_path, "case_id,passed\nsum,yes\nb,yes\nTotal,2\n")
    assert [row.case_id for row in rows] == ["sum", "b"]


def latencies(tmp_path, *rows):
    delimiter = ";" if ";" in rows[0] else ","
    header = delimiter.join(["case_id", "passed", "cost_usd", "latency_ms"])
    items = read(tmp_path, "\n".join([header, *(f"a{delimiter}1{delimiter}{row}" for row in rows)]))
    return [item.latency_ms if isinstance(item, Outcome) else str(item) for item in items]


def test_the_other_amounts_tell_what_a_point_marks(tmp_path):
    assert latencies(tmp_path, ";9.800", "0,25;950", ";1.200.000") == [9800, 950, 1_200_000]
    assert latencies(tmp_path, ";9.800", ";12.5") == [9.8, 12.5]
    assert latencies(tmp_path, "0.25,9.800") == [9.8]
    assert latencies(tmp_path, ",9.800", ",812.345") == [9.8, 812.345]


@pytest.mark.parametrize("rows", [[";9.800", ";950"], [",9.800"], ["0,25;9.800", ";12.5"]])
def test_a_point_that_nothing_explains_is_named(tmp_path, rows):
    assert "line 2: latency_ms: the point in '9.800' may mark" in latencies(tmp_path, *rows)[0]


def test_a_case_id_that_a_spreadsheet_rounded_is_refused(tmp_path):
    assert "was rounded" in str(read(tmp_path, "case_id,passed\n1.23457E+15,1")[0])
