import pytest

from keptword.formats.circumstances import customer_of, fields_of, slice_name, time_of

MOMENT = 1_741_514_460


@pytest.mark.parametrize(
    "value",
    [
        "2025-03-09T10:01:00Z",
        "2025-03-09 10:01",
        "2025-03-09T11:01:00+01:00",
        "09.03.2025 10:01",
        "March 9, 2025 10:01 AM",
        MOMENT,
        MOMENT * 1000,
        str(MOMENT * 10**9),
    ],
)
def test_a_time_is_read_however_it_is_written(value):
    assert time_of({"timestamp": value}) == time_of({"created_at": value}) == MOMENT


@pytest.mark.parametrize(
    "value", ["3/9/2025 10:01", "10:01", 17, "soon", "", [1, 2, 3, 4, 5], {"a": 1}, "9999-12-31"]
)
def test_what_is_no_clear_time_is_unknown(value):
    assert time_of({"timestamp": value}) is None


def test_a_placeholder_is_no_customer():
    ids = [7, "u7", "Anonymous", "[masked email]", None]
    assert [customer_of({"user_id": id}) for id in ids] == ["7", "u7", None, None, None]


def test_fields_are_flat_and_each_comes_once():
    metadata = {"plan": "pro", "user_id": "u", "tags": ["a", "b"], "org": {"seats": 5, "sso": True}}
    fields = fields_of(metadata | {"notes": "x" * 999, "none": None}, ["plan:pro", "vip"])
    names = ["plan:pro", "tags:a", "tags:b", "org.seats:5", "org.sso:true", "vip"]
    assert [slice_name(field) for field in fields] == names
