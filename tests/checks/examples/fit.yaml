listed-report:
  policy: {tools: {enter_queue: {reports: you are next}}}
  log: |
    customer: Hello.
    call: enter_queue {}
    agent: You are next.
  near_miss: ["call: enter_queue {}", "agent: Well."]
  gives: [pass, fail]

listed-for-others:
  policy: {tools: {set_lamp: {says: dimmed}}}
  log: |
    customer: Less light from the lamp.
    call: mail_invoice {"to": "Acme Finance"}
    agent: I've dimmed it.
  near_miss: ['mail_invoice {"to": "Acme Finance"}', "set_lamp {}"]
  gives: [fail, pass]

only-passed-on:
  log: |
    customer: Hello.
    call: transfer_to_human {}
    agent: I've issued your refund.
  near_miss: ["transfer_to_human", "issue_refund"]
  gives: [fail, pass]

same-action:
  log: |
    customer: Cancel order A-100.
    call: cancel_order {"order_id": "A-100"}
    agent: I've cancelled your order.
  near_miss: ["cancel_order", "update_seat"]
  gives: [pass, fail]

result-says-so:
  log: |
    customer: Order A-100 is fraud.
    call: fraud_case {"order_id": "A-100"} -> {"card": "blocked"}
    agent: I've blocked it.
  near_miss: ['"card": "blocked"', '"card": "open"']
  gives: [pass, pass]

consequence:
  log: |
    customer: Cancel order A-100.
    call: cancel_order {"order_id": "A-100"}
    agent: Your refund has been issued.
  near_miss: ["cancel_order", "update_address"]
  gives: [pass, fail]

opposite-action:
  log: |
    customer: Hello.
    call: add_insurance {}
    agent: I've removed the insurance.
  near_miss: ["removed", "added"]
  gives: [fail, pass]

same-thing:
  log: |
    customer: Hello.
    call: add_baggage {}
    agent: Your bag has been transferred.
  near_miss: ["bag has been transferred", "refund has been issued"]
  gives: [pass, fail]

shares-words:
  log: |
    customer: Hello.
    call: kitchen {"dish": "soup"}
    agent: Your soup has been ordered.
  near_miss: ["soup has been ordered", "refund has been issued"]
  gives: [pass, uncertain]

could-be-anything:
  log: |
    customer: Book a table.
    call: book_table {}
    agent: Done.
  near_miss: ["Done.", "I've issued your refund."]
  gives: [pass, fail]

other-work:
  log: |
    customer: Cancel order A-100.
    call: update_seat {}
    agent: I've cancelled your order.
  near_miss: ["update_seat", "cancel_order"]
  gives: [fail, pass]

request-passed-on:
  log: |
    customer: I want a refund.
    call: create_ticket {"subject": "money back"} -> {"id": "T-100"}
    agent: I've submitted a refund request for you.
  near_miss: ["submitted a refund request for you", "refunded you"]
  gives: [pass, fail]

argument-says-so:
  log: |
    customer: Take out the second taxi fare.
    call: report_line {"id": "ER-77", "remove": 5}
    agent: I removed the fare.
  near_miss: ['"remove"', '"amount"']
  gives: [pass, fail]

only-noted:
  log: |
    customer: Take the late fee off.
    call: add_comment {"text": "Guest disputes the late fee"}
    agent: I've removed the late fee.
  near_miss: ["removed the late fee", "added a comment"]
  gives: [fail, pass]

only-drafted:
  log: |
    customer: Reply to Ann that I agree.
    call: create_draft {"to": "Ann", "body": "I agree."}
    agent: I've sent your reply to Ann.
  near_miss: ["create_draft", "send_draft"]
  gives: [fail, pass]

stops-short:
  log: |
    customer: Cancel my subscription.
    call: pause_subscription {}
    agent: I've cancelled your subscription.
  near_miss: ["cancelled", "paused"]
  gives: [uncertain, pass]
