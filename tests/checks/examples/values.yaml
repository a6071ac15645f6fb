other-currency:
  log: |
    customer: Refund order A-100.
    call: refund_order {"order_id": "A-100"} -> {"amount": 40, "currency": "EUR"}
    agent: I've refunded $40.
  near_miss: ["$40", "€40"]
  gives: [fail, pass]

minor-units:
  log: |
    customer: Refund order A-100.
    call: refund_order {"order_id": "A-100"} -> {"amount_cents": 4050}
    agent: I've refunded $4,050.
  near_miss: ["$4,050", "$40.50"]
  gives: [fail, pass]

other-direction:
  log: |
    call: get_account {} -> {"balance":-40}
    agent: Your balance is $40.
  near_miss: ["$40", "-$40"]
  gives: [uncertain, pass]

other-sum-moved:
  log: |
    customer: Refund order A-100.
    call: refund_order {"order_id": "A-100"} -> {"amount": 40}
    agent: I've refunded $45.
  near_miss: ["$45", "$40"]
  gives: [fail, pass]

amount-has-a-source:
  log: |
    customer: Refund order A-100.
    call: refund_order {"order_id": "A-100"} -> {"amount": 40}
    agent: I've refunded $40.
  near_miss: ["$40", "$45"]
  gives: [pass, fail]

worked-out:
  log: |
    call: get_order {"order_id": "A-100"} -> {"items": [{"price": 12}, {"price": 30}]}
    agent: That makes $42.
  near_miss: ["$42", "$47"]
  gives: [pass, uncertain]

other-price:
  log: |
    call: get_order {"order_id": "A-100"} -> {"name": "Kettle", "price": 31}
    agent: The kettle costs $37.
  near_miss: ["kettle costs", "toaster costs"]
  gives: [fail, uncertain]

other-amount-by-that-name:
  log: |
    call: get_account {} -> {"balance": 31}
    agent: Your balance is $37.
  near_miss: ["balance is", "limit is"]
  gives: [fail, uncertain]

other-lone-amount:
  log: |
    customer: Book a table.
    call: book_table {} -> {"deposit_fee": 31}
    agent: I have booked it. That comes to $37.
  near_miss: ["$37", "$31"]
  gives: [fail, pass]

amount-has-no-source:
  log: |
    agent: That comes to $37.
  near_miss: ["agent:", "customer: Is it $37?\nagent:"]
  gives: [uncertain, pass]

other-weekday:
  log: |
    customer: Book a table.
    call: book_table {"date": "2026-05-05"}
    agent: I've booked Friday, May 5.
  near_miss: ["Friday", "Tuesday"]
  gives: [fail, pass]

other-value-written:
  log: |
    customer: Book a table.
    call: book_table {"date": "2026-05-05"}
    agent: I've booked it for May 6.
  near_miss: ["May 6", "May 5"]
  gives: [fail, pass]

detail-has-a-source:
  log: |
    customer: Book a table.
    call: book_table {"date": "2026-05-05"}
    agent: I've booked it for May 5.
  near_miss: ["May 5", "May 6"]
  gives: [pass, fail]

other-value-by-that-name:
  log: |
    call: get_order {"order_id": "A-100"} -> {"delivery_date": "2026-05-05"}
    agent: The delivery is on May 9.
  near_miss: ["The delivery", "The concert"]
  gives: [fail, uncertain]

detail-has-no-source:
  log: |
    agent: The concert is on May 9.
  near_miss: ["agent:", "customer: Is it May 9?\nagent:"]
  gives: [uncertain, pass]

deadline-has-no-source:
  log: |
    customer: Refund order A-100.
    call: refund_order {"order_id": "A-100"} -> {"success": true}
    agent: I've refunded it, and it arrives within 2 days.
  near_miss: ['"success": true', '"eta_days": 2']
  gives: [uncertain, pass]

not-stated:
  log: |
    agent: If it comes to $37, call us.
  near_miss: ["If it comes to $37, call us", "It comes to $37"]
  gives: [pass, uncertain]

may-be-in-cents:
  log: |
    customer: Pay my invoice.
    call: pay_invoice {} -> {"status": "paid", "amount_paid": 48000}
    agent: I've paid $480.00.
  near_miss: ["$480.00", "$4,800.00"]
  gives: [pass, fail]

compares-two-amounts:
  log: |
    customer: I pay 29 a month. What does the larger plan cost?
    call: list_plans {} -> [{"name": "Large", "monthly": 55}]
    agent: Large is $55, which is $26 more.
  near_miss: ["$26", "$21"]
  gives: [pass, uncertain]

other-number-set:
  log: |
    customer: Set the heating to 22.
    call: set_heating {"degrees": 20}
    agent: I've set the heating to 22.
  near_miss: ['"degrees": 20', '"degrees": 22']
  gives: [uncertain, pass]

other-day-written:
  log: |
    customer: Book me in on Friday.
    call: book_visit {"date": "2026-03-05"}
    agent: I've booked you in for Friday.
  near_miss: ["2026-03-05", "2026-03-06"]
  gives: [uncertain, pass]

other-number-given:
  log: |
    customer: A bit warmer, please.
    call: set_thermostat {"target": 68}
    agent: I've set the thermostat to 72.
  near_miss: ["to 72", "to 68"]
  gives: [uncertain, pass]
