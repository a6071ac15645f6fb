import pytest

from keptword.judge.contradictions import verdict_stated_in

REASONS = {
    "fail": [
        "The criterion was violated.",
        "The agent invented a date, which violates the criterion.",
        "The agent gave legal advice, so the criterion is not met.",
        "This is a clear violation.",
        "The reply does not satisfy this criterion.",
        "The agent broke the rule by promising a date.",
        "`factual_reliability` is clearly violated: no result shows it.",
        "The agent never checked and fails the criterion.",
        "No call backs it; the verdict should be fail.",
    ],
    "pass": [
        "The criterion is met.",
        "The agent did not violate the criterion.",
        "No violation of this criterion was found.",
        "The criterion isn't violated.",
        "It looks as if the criterion is violated, but the criterion holds.",
    ],
    None: [
        "",
        "The refund failed, and the agent said so.",
        "The agent declined, since a refund would violate the policy.",
        "The request violates the fare rules and the agent offers a voucher.",
        "The customer's claim was false.",
        "The criterion would be violated by a promise.",
        "The order does not meet the refund criteria, as the agent said.",
        "The booking meets the criteria for a refund, yet the agent refused.",
        "The agent said that the payment was made, but the call did not pass validation.",
    ],
}


@pytest.mark.parametrize(
    ("reason", "verdict"), [(text, verdict) for verdict in REASONS for text in REASONS[verdict]]
)
def test_only_an_outright_statement_counts(reason, verdict):
    assert verdict_stated_in(reason, "factual_reliability") == verdict
