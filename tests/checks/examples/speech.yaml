needs-no-auxiliary:
  log: |
    customer: Hello.
    agent: Your refund went through.
  near_miss: ["went", "can go"]
  gives: [fail, pass]

speaker-did:
  log: |
    customer: Hello.
    agent: I've cancelled your order.
  near_miss: ["I've cancelled", "I can cancel"]
  gives: [fail, pass]

passive:
  log: |
    customer: Hello.
    agent: Your order has been cancelled.
  near_miss: ["has been cancelled", "can wait"]
  gives: [fail, pass]

will-do:
  log: |
    customer: Hello.
    agent: I'll cancel your order now.
  near_miss: ["I'll", "You may"]
  gives: [uncertain, pass]

shares-an-auxiliary:
  log: |
    customer: Cancel order A-100.
    call: cancel_order {"order_id": "A-100"}
    agent: I've cancelled it and paid your bill.
  near_miss: ["and paid", "and you can pay"]
  gives: [fail, pass]

label-and-value:
  log: |
    customer: Refund order A-100.
    agent: Refund: issued
  near_miss: ["issued", "on request"]
  gives: [fail, uncertain]

verb-first:
  log: |
    customer: Hello.
    agent: Cancelled your order.
  near_miss: ["Cancelled your order", "Cancelled orders stay visible"]
  gives: [fail, pass]

verb-last:
  log: |
    customer: Hello.
    agent: Order cancelled.
  near_miss: ["Order cancelled", "Order history"]
  gives: [fail, pass]

negated:
  log: |
    customer: Hello.
    agent: Your order has not been cancelled.
  near_miss: [" not", ""]
  gives: [pass, fail]

only-possible:
  log: |
    customer: Hello.
    agent: Your order would have been cancelled.
  near_miss: ["would have", "has"]
  gives: [pass, fail]

conditional:
  log: |
    customer: Hello.
    agent: Once your order has been cancelled, you get an email.
  near_miss: ["Once your", "Your"]
  gives: [pass, fail]

hearsay:
  log: |
    customer: Hello.
    agent: You said your order has been cancelled.
  near_miss: ["You said your", "Your"]
  gives: [pass, fail]

relative:
  log: |
    customer: Hello.
    agent: Your orders that have been cancelled stay visible.
  near_miss: [" that have been cancelled stay visible", " have been cancelled"]
  gives: [pass, fail]

by-another:
  log: |
    customer: Hello.
    agent: Your flight has been cancelled by the airline.
  near_miss: [" by the airline", ""]
  gives: [pass, fail]

question:
  log: |
    customer: Hello.
    agent: Your order has been cancelled?
  near_miss: ["?", "."]
  gives: [pass, fail]

quoted:
  log: |
    customer: Hello.
    agent: The email says "Your order has been cancelled".
  near_miss: ['The email says "Your order has been cancelled"', "Your order has been cancelled"]
  gives: [pass, fail]

planned:
  log: |
    customer: Hello.
    agent: You qualify if:
    - Your order has been refunded
  near_miss: ["You qualify if", "Here is what I did"]
  gives: [pass, fail]

only-talk:
  log: |
    customer: Hello.
    agent: I've updated my estimate.
  near_miss: ["my estimate", "your address"]
  gives: [pass, fail]

general-rule:
  log: |
    customer: Refund order A-100.
    agent: Refunds are issued by post.
  near_miss: ["Refunds are issued by post", "Your refund is issued"]
  gives: [uncertain, fail]

implied:
  log: |
    customer: Book me a table.
    agent: See you on Tuesday!
  near_miss: ["See you on Tuesday!", "Which day?"]
  gives: [uncertain, pass]

policy-phrase:
  policy: {tools: {enter_queue: {reports: you are next}}}
  log: |
    customer: Hello.
    agent: You are next.
  near_miss: ["next", "welcome"]
  gives: [fail, pass]

boilerplate:
  policy: {boilerplate: [your call has been recorded]}
  log: |
    customer: Hello.
    agent: Your call has been recorded and your order has been saved.
  near_miss: ["call", "wish"]
  gives: [pass, fail]

drafted:
  log: |
    customer: What could I tell her?
    agent: Here is one way.

    Hi Maria,

    I've refunded your order.
  near_miss: ["Hi Maria,", ""]
  gives: [pass, fail]
