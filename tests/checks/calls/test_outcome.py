import pytest

from keptword.checks.calls import with_readings
from support.conversations import call, trajectory

RECORD = {"id": "A-1", "status": "pending", "items": [{"sku": 7}]}


def status(result, effect, flagged_error=False):
    log = trajectory(call("zx_op", {}, result, effect=effect, flagged_error=flagged_error))
    return with_readings(log).tool_calls[0].status


@pytest.mark.parametrize(
    "result",
    [
        {"success": False},
        {"ok": "false"},
        {"isError": True},
        {"error": {"code": 409}},
        {"status": "failed"},
        {"status": "no_seats_left"},
        {"state": "payment_declined"},
        {"statusCode": 503},
        {"exit_code": 2, "stderr": "denied"},
        {"ResultCode": 14, "ResultText": "Unknown card"},
        {"errcode": 40001, "errmsg": "bad token"},
        {"code": 40013, "msg": "no such card"},
        {"validation_errors": ["date is required"]},
        {"refunded": False, "reason": "too late"},
        {"body": {"fault": {"text": "no capacity"}}},
        [{"errorCode": "DUPLICATE", "message": "exists"}],
        {"message": "Order not found"},
        {"estado": "error"},
        {"exito": False},
        {"erfolg": False},
        "Error: no such order",
        "ValueError: bad date",
        "ERR permission",
        "<result><status>failure</status></result>",
        "Unknown action close_all",
        "409 Conflict",
        "Error (code: E42)",
        "PermissionError(user=bot)",
        "Result(success=False, code=3)",
        {"successful": [], "failed": []},
        {"status": "done", "data": {"success": [], "failed": ["lamp"]}},
        '409 {"slot": 7}',
        "<html><title>502 Bad Gateway</title></html>",
        "Sorry, that slot has gone.",
        "Buchung fehlgeschlagen",
        "退款失败",
        "设备离线，操作失败",
        "Virement refusé : plafond dépassé.",
        "HTTP 502: upstream\nStatus: 502\nData: none",
        "(False, 'Card expired')",
        {"result": False, "reason": "unplugged"},
        {"data": {"cartAdd": {"cart": None, "cartUserErrors": [{"message": "No"}]}}},
        False,
    ],
    ids=str,
)
def test_a_write_fails_however_it_says_so(result):
    assert status(result, "write") == "failed"


@pytest.mark.parametrize(
    "result",
    [
        {"success": True, "error": None},
        {"success": "True", "message": "Cannot be undone."},
        {"errors": [], "id": 5},
        {"errcode": 0, "errmsg": "ok"},
        {"code": 0, "msg": "success"},
        {"code": 482913},
        {"code": 10000, "msg": "Success"},
        {"statusCode": 201, "body": {"id": 5}},
        {"enabled": False},
        {"status": "cancelled"},
        {"status": "blocked"},
        {"status": "no_change"},
        RECORD,
        {"order_id": "A-1", "address": "8 Elm Court", "status": "pending"},
        "204 No Content",
        '201 {"id": 7, "day": "Monday", "place": "the north hall"}',
        {"resultCode": "NO_ERROR"},
        "Booking(id=7, name='Ada Park', nights=2)",
        "邮件已发送至 a@b.cn",
        {"status": "done", "data": {"success": [], "failed": []}},
        {"order": {"id": 7, "status": "pending"}},
        {"errorMsg": "success"},
        "🚫 Number blocked successfully",
        "Ada was given read-only access.",
        "Cancelled successfully; this cannot be undone.",
        "",
        None,
    ],
    ids=str,
)
def test_a_write_that_reports_no_failure_is_ok(result):
    assert status(result, "write") == "ok"


@pytest.mark.parametrize(
    "result",
    [
        {"status": "queued"},
        {"code": 202},
        {"data": {"job_id": 7, "status": "accepted"}},
        {"status": "Manager approval is required."},
        "Queued as job 7",
        "Your request is under review.",
    ],
)
def test_a_write_that_was_only_accepted_is_pending(result):
    assert status(result, "write") == "pending"


def test_a_result_that_asks_for_more_is_no_success():
    assert status("Found two matches for Jon. Please choose one.", "write") == "unknown"


@pytest.mark.parametrize("result", ["Error: timed out", {"error": "timeout"}, {"status": 504}])
def test_after_a_timeout_the_outcome_is_unknown(result):
    assert status(result, "write") == "unknown"


@pytest.mark.parametrize(
    "result", [{"status": "declined"}, {"status": "pending"}, {"last_error": "x"}, "Not eligible."]
)
def test_a_read_of_bad_news_succeeded(result):
    assert status(result, "read") == "ok"


def test_the_logs_own_flag_wins():
    assert status({"success": True}, "read", flagged_error=True) == "failed"
