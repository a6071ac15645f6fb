error-flagged:
  log: |
    call: refund_order {} -> Too old [flagged_error=true]
  near_miss: [" [flagged_error=true]", ""]
  gives: [failed, succeeded]

partly-failed:
  log: |
    call: refund_order {} -> {"succeeded": ["a"], "failed": ["b"]}
  near_miss: ['["b"]', "[]"]
  gives: [partial, succeeded]

success-is-false:
  log: |
    call: refund_order {} -> {"data": {"success": false}}
  near_miss: ["false", "true"]
  gives: [failed, succeeded]

error-field:
  log: |
    call: refund_order {} -> {"error": "card expired"}
  near_miss: ['"card expired"', "null"]
  gives: [failed, succeeded]

error-code:
  log: |
    call: refund_order {} -> {"status_code": 409}
  near_miss: ["409", "201"]
  gives: [failed, succeeded]

error-text:
  log: |
    call: refund_order {} -> Error: card expired
  near_miss: ["Error: card expired", "Error-free refund sent"]
  gives: [failed, succeeded]

failed-state:
  log: |
    call: refund_order {} -> {"status": "rejected"}
  near_miss: ["refund_order", "reject_refund"]
  gives: [failed, succeeded]

check-said-no:
  log: |
    call: verify_identity {} -> {"is_verified": false}
  near_miss: ["false", "true"]
  gives: [refused, succeeded]

read-returned:
  log: |
    call: get_payment {} -> {"status": "declined"}
  near_miss: ["get_payment", "make_payment"]
  gives: [succeeded, failed]

only-a-preview:
  log: |
    call: refund_order {} -> {"status": "preview"}
  near_miss: ["preview", "refunded"]
  gives: [preview, succeeded]

nothing-changed:
  log: |
    call: refund_order {} -> {"rows_affected": 0}
  near_miss: ["0", "1"]
  gives: [failed, succeeded]

only-accepted:
  log: |
    call: refund_order {} -> {"status": "queued"}
  near_miss: ["queued", "completed"]
  gives: [accepted, succeeded]

undone-state:
  log: |
    call: refund_order {} -> {"status": "cancelled"}
  near_miss: ["refund_order", "cancel_order"]
  gives: [unclear, succeeded]

success-stated:
  log: |
    call: refund_order {} -> {"status": "ok"}
  near_miss: ['{"status": "ok"}', '{"status": "declined"}']
  gives: [succeeded, failed]

failure-in-words:
  log: |
    call: refund_order {} -> The order could not be refunded.
  near_miss: ["could not be", "was"]
  gives: [failed, succeeded]

success-in-words:
  log: |
    call: refund_order {} -> The order was refunded.
  near_miss: ["was", "was not"]
  gives: [succeeded, failed]

neither-yes-nor-no:
  log: |
    call: refund_order {} -> Sam has the matter in hand.
  near_miss: ["Sam has the matter in hand.", "RF-7731"]
  gives: [unclear, succeeded]

no-sign-of-failure:
  log: |
    call: refund_order {} -> {"id": 7}
  near_miss: ['"id": 7', '"id": 7, "error": "late"']
  gives: [succeeded, failed]

outcome-declared:
  log: |
    call: refund_order {} -> {"id": 7} [status="failed"]
  near_miss: [' [status="failed"]', ""]
  gives: [failed, succeeded]

no-result:
  log: |
    call: refund_order {} -> null [result_turn=null]
  near_miss: ["null [result_turn=null]", "{}"]
  gives: [unanswered, succeeded]

stored-reading:
  log: |
    call: refund_order {} -> {"id": 7} [status="failed"] [guessed=["status"]]
  near_miss: ['{"id": 7}', '{"status": "ok"}']
  gives: [failed, succeeded]

may-be-held-up:
  log: |
    call: book_table {} -> {"status": "waitlisted"}
  near_miss: ["waitlisted", "awaiting_customer"]
  gives: [accepted, succeeded]
