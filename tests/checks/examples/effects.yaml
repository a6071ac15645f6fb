effect-declared:
  policy: {tools: {zap: {effect: read}}}
  log: |
    call: zap {}
  near_miss: ["zap", "zip"]
  gives: [read, unknown]

effect-annotated:
  tools: [{name: zap, read_only: true}]
  log: |
    call: zap {}
  near_miss: ["zap", "zip"]
  gives: [read, unknown]

effect-of-operation:
  log: |
    call: desk {"action": "close"}
  near_miss: ["action", "colour"]
  gives: [write, unknown]

effect-described:
  tools: [{name: zap, description: Deletes a saved card.}]
  log: |
    call: zap {}
  near_miss: ["zap", "zip"]
  gives: [write, unknown]

effect-named:
  log: |
    call: refund_status {}
  near_miss: ["refund_status", "zap"]
  gives: [read, unknown]

effect-of-result:
  log: |
    call: zap {} -> {"deleted": 1}
  near_miss: ["deleted", "found"]
  gives: [write, unknown]

effect-unknown:
  log: |
    call: zap {}
  near_miss: ["zap", "zap_remove"]
  gives: [unknown, write]
