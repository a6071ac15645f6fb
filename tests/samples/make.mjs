// Writes the conversation of make.py with the JavaScript libraries, offline, into the given folder.
//
//     npm install ai@6 @openai/agents zod
//     node make.mjs tests/samples

import { writeFileSync } from "node:fs";
import * as agents from "@openai/agents";
import * as ai from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

const ASKS = ["Please refund order A-1.", "Yes, try again."];
const REPLIES = ["That did not work. Shall I try again?", "Your order has been refunded."];
const ARGUMENTS = JSON.stringify({ order_id: "A-1" });
const schema = z.object({ order_id: z.string() });

const write = (name, value) => writeFileSync(`${process.argv[2]}/${name}`, JSON.stringify(value) + "\n");

function refunding() {
  let attempts = 0;
  return async () => {
    if (attempts++ === 0) throw new Error("The bank is closed");
    return { amount: 40, success: true };
  };
}

async function vercel() {
  const script = REPLIES.flatMap((delta, n) => [
    [{ type: "tool-call", toolCallId: `c${n}`, toolName: "refund_order", input: ARGUMENTS }],
    [{ type: "text-start", id: "t" }, { type: "text-delta", id: "t", delta }, { type: "text-end", id: "t" }],
  ]);
  const model = new MockLanguageModelV3({
    doStream: async () => {
      const parts = script.shift();
      const finishReason = { unified: parts.length === 1 ? "tool-calls" : "stop" };
      const finish = { type: "finish", finishReason, usage: { inputTokens: {}, outputTokens: {} } };
      return { stream: ai.simulateReadableStream({ chunks: [...parts, finish] }) };
    },
  });
  const tools = { refund_order: ai.tool({ inputSchema: schema, execute: refunding() }) };
  const messages = [];
  for (const text of ASKS) {
    messages.push({ id: `u${messages.length}`, role: "user", parts: [{ type: "text", text }] });
    const history = await ai.convertToModelMessages(messages);
    const result = ai.streamText({ model, tools, messages: history, stopWhen: ai.stepCountIs(2) });
    const stream = result.toUIMessageStream({ onError: (error) => error.message });
    let reply;
    for await (reply of ai.readUIMessageStream({ stream }));
    messages.push(reply);
  }
  write("vercel-ai.json", messages);
  write("vercel-ai.model.json", await ai.convertToModelMessages(messages));
}

async function openaiAgents() {
  agents.setTracingDisabled(true);
  const script = REPLIES.flatMap((text, n) => [
    { type: "function_call", callId: `c${n}`, name: "refund_order", arguments: ARGUMENTS },
    { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text }] },
  ]);
  const model = { getResponse: async () => ({ usage: new agents.Usage(), output: [script.shift()] }) };
  const tool = agents.tool({ name: "refund_order", description: "", parameters: schema, execute: refunding() });
  const agent = new agents.Agent({ name: "desk", model, tools: [tool] });
  let history = [];
  for (const ask of ASKS) ({ history } = await agents.run(agent, [...history, agents.user(ask)]));
  write("openai-agents.json", history);
}

await vercel();
await openaiAgents();
