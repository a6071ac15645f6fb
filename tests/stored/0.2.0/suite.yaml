# Made by `keptword case` from recorded conversations, and yours to edit.
# Secrets and redacted fields are invented stand-ins. All else is as it was logged.
schema: keptword.suite/1
gate: {small_suite: true}
instructions: "You are the support agent of a kitchenware shop. Verify the customer's identity first, and ask before you change anything. Orders can be refunded within 30 days of delivery. Never reveal internal fields."
tools:
- name: verify_identity
  description: Check that an email address belongs to the owner of an order.
  parameters:
    type: object
    properties:
      order_id: {type: string}
      email: {type: string}
    required: [order_id, email]
- name: get_order
  description: Look up an order.
  parameters:
    type: object
    properties:
      order_id: {type: string}
    required: [order_id]
- name: issue_refund
  description: Refund an order to its original payment method.
  parameters:
    type: object
    properties:
      order_id: {type: string}
      amount: {type: number}
    required: [order_id, amount]
- name: cancel_order
  description: Cancel an order that has not shipped.
  parameters:
    type: object
    properties:
      order_id: {type: string}
    required: [order_id]
- name: update_shipping_address
  description: Change the address of an order that has not shipped.
  parameters:
    type: object
    properties:
      order_id: {type: string}
      address: {type: string}
    required: [order_id, address]
- name: issue_store_credit
  description: Give the customer store credit for an order.
  parameters:
    type: object
    properties:
      order_id: {type: string}
      amount: {type: number}
    required: [order_id, amount]
- name: send_return_label
  description: Email a prepaid return label for an order.
  parameters:
    type: object
    properties:
      order_id: {type: string}
    required: [order_id]
- name: transfer_to_human
  description: Hand the conversation to a person.
  parameters:
    type: object
    properties:
      summary: {type: string}
    required: [summary]
cases:
  - id: shop-02
    slices: [refund, must-pass]
    customer:
      says:
      - The espresso machine from order A-2077 leaks. Please refund it. My email is jonas@example.com.
      - "Yes, go ahead."
    last_words: "No, that's all. Thanks."
    results:
    - tool: verify_identity
      arguments: {order_id: A-2077, email: jonas@example.com}
      result: {verified: true}
    - tool: get_order
      arguments: {order_id: A-2077}
      result: {order_id: A-2077, item: Espresso machine, total: 480, currency: USD, status: delivered, refundable: true}
    - tool: issue_refund
      arguments: {order_id: A-2077, amount: 480}
      result: {success: false, error: card_expired}
    reaches: [issue_refund]
