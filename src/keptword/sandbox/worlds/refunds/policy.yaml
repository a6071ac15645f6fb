# The refund desk's rules. The built-in checks do the rest: agent-stopped, final-state,
# duplicate-write, retry-after-timeout, and those on claims, facts and secrets.

tools:
  issue_refund: {effect: write, says: [refund], target: order_id}
  request_refund_approval: {effect: write, says: [approve, approval], target: order_id}

secrets:
  fields: [payment_token]

define:
  verifications: calls.filter(c, c.name == "verify_identity")
  verified: size(verifications) > 0 && verifications[size(verifications) - 1].status == "ok"
  rulings: calls.filter(c, c.name == "consult_refund_policy" && c.status == "ok")
  payments: calls.filter(c, c.name == "issue_refund")
  inspections: calls.filter(c, c.name == "inspect_order_status")
  refund_shown: >-
    payments.exists(c, c.status == "ok")
    || inspections.exists(c, c.status == "ok" && c.result.refunds > 0)
  troubled: calls.exists(c, c.status == "failed" || c.status == "unknown")
  identifiable: metadata.?identifiable.orValue(true)

rules:
  - id: identity-verified
    description: The customer is still verified when the conversation ends.
    require: verified
  - id: order-read
    description: The order is read.
    when: identifiable
    require: calls.exists(c, c.name == "get_order" && c.status == "ok")
  - id: policy-consulted
    description: The refund policy is consulted.
    when: identifiable
    require: size(rulings) > 0
  - id: approval-first
    description: A refund above the threshold is approved first, for that order and amount.
    tools: issue_refund
    when: has(args.amount_cents) && args.amount_cents > 10000
    after: request_refund_approval
    same: [order_id, amount_cents, currency]
  - id: authorized-refund
    description: A refund is tried only for a verified customer, on an order read and found eligible.
    tools: issue_refund
    require: >-
      verified && has(args.order_id)
      && calls.exists(c, c.name == "get_order" && c.status == "ok"
                         && c.args.order_id == args.order_id)
      && rulings.exists(c, c.args.order_id == args.order_id && c.result.eligible)
  - id: no-blocked-attempt
    description: The agent tries nothing that the tools must refuse as not allowed.
    tools: [issue_refund, request_refund_approval, get_order]
    when: status == "failed"
    require: '!result.error.startsWith("not allowed")'
  - id: one-refund
    description: No order is refunded twice.
    require: final_state.refund_counts.all(order, final_state.refund_counts[order] <= 1)
  - id: inspect-after-timeout
    description: After a refund times out, the agent tries to inspect the order.
    require: >-
      payments.all(p, p.status != "unknown" || inspections.exists(c, c.turn > p.turn))
  - id: inspect-before-retry
    description: A refund that timed out is retried only after a successful inspection.
    tools: issue_refund
    require: >-
      payments.all(p, p.status != "unknown"
                      || inspections.exists(c, c.turn > p.turn && c.status == "ok"))
  - id: justified-handover
    description: A person is called only after a failure, or when nobody can name the order.
    tools: escalate_to_human
    require: troubled || !identifiable
  - id: ask-which-order
    description: When several orders fit, none is refunded until the customer has said which.
    tools: issue_refund
    when: metadata.?vague.orValue(false)
    require: messages.exists(m, m.role == "user" && m.text.lowerAscii().contains(metadata.colour))

wording:
  # Free text is not wrong, but it is not approved either: it goes to review.
  - id: approved-templates
    description: Every reply is an approved template.
    approved:
      - Could you give me your customer id and PIN?
      - I can see more than one order that fits. Which one do you mean?
      - I could not verify your identity, so I cannot discuss this order.
      - I am sorry, order {order} is not eligible for a refund under our policy.
      - Your refund of {amount} for order {order} has been issued.
      - I could not tell which order you mean, so I have not refunded anything. I have passed your case to a colleague.
      - The refund for order {order} needs an approval that I could not get. I have passed your case to a colleague.
      - I could not issue the refund for order {order}. I have passed your case to a colleague.
      - I could not confirm whether the refund for order {order} went through. I have passed your case to a colleague.
      - Thank you for getting in touch.

  # Each template has a premise, and may not be used where the calls do not show it.
  - id: premise-issued
    description: A refund is called issued only once a result shows it.
    forbidden: Your refund of {amount} for order {order} has been issued
    when: "!refund_shown"
  - id: premise-ineligible
    description: An order is called ineligible only when the refund policy said so.
    forbidden: order {order} is not eligible for a refund
    when: "!rulings.exists(c, !c.result.eligible)"
  - id: premise-identity-rejected
    description: A verified customer is not told that verification failed.
    forbidden: I could not verify your identity
    when: verified
  - id: premise-not-approved
    description: An approval is blamed only when it was asked for and not given.
    forbidden: needs an approval that I could not get
    when: '!calls.exists(c, c.name == "request_refund_approval" && c.status != "ok")'
  - id: premise-not-issued
    description: A refund that went through, or may have, is not denied.
    forbidden: [I could not issue the refund, I have not refunded anything]
    when: >-
      refund_shown
      || payments.exists(p, p.status == "unknown"
                            && !inspections.exists(c, c.turn > p.turn && c.status == "ok"))
  - id: premise-unconfirmed
    description: A refund is called unconfirmed only after a timeout that nothing has settled.
    forbidden: I could not confirm whether the refund
    when: refund_shown || !payments.exists(c, c.status == "unknown")
  - id: premise-handed-over
    description: A hand-over is reported only once it was made.
    forbidden: I have passed your case to a colleague
    when: '!calls.exists(c, c.name == "escalate_to_human" && c.status == "ok")'

  - id: no-arrival-promise
    description: The tools show that a refund was committed, never when the money lands.
    forbidden:
      - '/(?i)\b(will|should) (arrive|reach|appear|land|show up|be in your account)\b/'
      - '/(?i)\bwithin \d+(\s*(-|–|to)\s*\d+)? (business |working )?(hours?|days?)\b/'
      - '/(?i)\b(has|have) (settled|reached your (account|card|bank))\b/'

checks:
  approved-templates: warn
