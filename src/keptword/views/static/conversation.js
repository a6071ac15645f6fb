// Draws what views/conversation/transcript.py describes: each claim marked, beside the call that backs it or not.

const EVENTS_AT_ONCE = 150;
const LEAD_IN_EVENTS = 20;
const FINDINGS_AT_ONCE = 20;
const HITS_AT_ONCE = 200;

/** The pattern of the search in force, whose hits are marked in whatever is drawn. */
let sought = null;

const isSought = (...texts) => sought !== null && texts.some((text) => text && text.search(sought) >= 0);

/** Draws the conversation in `holder`, scrolled to a hit, else to a finding of `check`, else to its worst. */
function showConversation(holder, view, check = null) {
  const timeline = new Timeline(view, check);
  fill(holder, renderConversation(view, timeline)).scrollTop = 0;
  holder.style.scrollPaddingTop = `${holder.querySelector("header").offsetHeight + 8}px`;
  const hit = holder.querySelector(".timeline mark.hit") ?? holder.querySelector("mark.hit");
  const event = timeline.opening?.element;
  const target = hit ?? event?.querySelector("mark") ?? event?.children[1];
  if (!target) return;
  if (!hit && target.getBoundingClientRect().bottom > holder.getBoundingClientRect().bottom) scrollWithin(holder, event);
  scrollWithin(holder, target);
}

function renderConversation(view, timeline = new Timeline(view)) {
  const against = view.findings.filter((finding) => finding.status !== "pass");
  return el("article", { className: "conversation" },
    el("header", {}, withHits(el("h3", { title: visible(view.id) }, view.title)), view.recommendation && badge(view.recommendation)),
    view.facts.length > 0 &&
      el("p", { className: "facts" }, view.facts.map(([name, value]) => withHits(el("span", {}, `${name}: ${value}`)))),
    against.length > 0 && findingList(against, timeline),
    view.background.length > 0 &&
      el("div", { className: "background" }, view.background.map(([name, text]) => folded("", [name], [text], !timeline.hasHit))),
    timeline.element);
}

/** Marks the search's hits in `block`, also those that run across the edge of another mark. */
function withHits(block) {
  if (!sought) return block;
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const pieces = [];
  for (let start = 0; walker.nextNode(); start += walker.currentNode.length) pieces.push([walker.currentNode, start]);
  const hits = [...block.textContent.matchAll(sought)].slice(0, HITS_AT_ONCE).reverse();
  for (const [node, start] of pieces) {
    for (const { index, 0: text } of hits) {
      const [from, to] = [Math.max(0, index - start), Math.min(node.length, index + text.length - start)];
      if (from >= to) continue;
      node.splitText(to);
      const found = node.splitText(from);
      found.replaceWith(el("mark", { className: "hit" }, found.data));
    }
  }
  return block;
}

function findingList(findings, timeline) {
  const item = (finding) => {
    const event = timeline.placeOf.get(finding);
    const jump = () => timeline.reveal(event);
    const isFirst = findings[findings.indexOf(finding) - 1]?.dimension !== finding.dimension;
    return el("li", {},
      isFirst && el("div", { className: "muted" }, named(finding.dimensionTitle, finding.dimension)),
      badge(finding.status), " ", titleOf(finding), " ",
      event && el("button", { className: "link jump", onclick: jump }, `turn ${event.turn}`),
      event ? el("div", { className: "gist" }, finding.quote ? el("q", {}, finding.quote) : muted(finding.detail))
        : [withHits(el("div", {}, finding.quote && [el("q", {}, finding.quote), " "], muted(finding.detail))), renderFixes(finding, timeline.view)]);
  };
  return inPortions(el("ul", { className: "findings" }), findings, item);
}

const titleOf = ({ title, check }) => [el("b", {}, title), title !== check && [" ", identifier(check)]].flat();

/** Goes to the next finding of the conversation in `holder`, and from the last to the first. */
function revealNextFinding(holder) {
  const jumps = [...holder.querySelectorAll(".jump")];
  const list = holder.querySelector(".findings");
  if (jumps.length === 0) return;
  const index = Number(list.dataset.next ?? 0) % jumps.length;
  list.dataset.next = index + 1;
  jumps[index].click();
}

/** Fills `list` with the first items, and a button that adds the next ones. */
function inPortions(list, items, draw, from = 0) {
  const to = from + FINDINGS_AT_ONCE;
  list.append(...items.slice(from, to).map(draw));
  if (to < items.length) {
    const more = el("li", {}, el("button", { className: "link" }, `${number(items.length - to)} more`));
    more.onclick = () => { more.remove(); inPortions(list, items, draw, to); };
    list.append(more);
  }
  return list;
}

/** A fold whose texts are laid out when it is first opened. One that holds a hit is marked, and may start open. */
function folded(className, summary, texts, opensOnHit = true) {
  const hasHit = isSought(...texts);
  const details = el("details", { className, open: hasHit && opensOnHit }, withHits(el("summary", {}, summary)));
  details.classList.toggle("has-hit", hasHit);
  const layOut = () => details.append(...texts.map((text) => withHits(el("pre", {}, text))));
  if (details.open) layOut();
  else details.addEventListener("toggle", layOut, { once: true });
  return details;
}

/** Messages and calls in order. A long conversation shows a window that starts near its `opening`. */
class Timeline {
  constructor(view, check = null) {
    this.view = view;
    const messages = view.messages.map((message) => ({ turn: message.turn, message, findings: [], reasons: [] }));
    const calls = view.calls.map((call) => ({ turn: call.turn, call, findings: [], reasons: [] }));
    this.events = [...messages, ...calls].sort((a, b) => a.turn - b.turn);
    this.events.forEach((event, index) => { event.index = index; });
    this.placeOf = placeFindings(view.findings, this.events, calls);
    placeReasons(view.reasons ?? [], this.events, calls);
    this.element = el("ol", { className: "timeline" });
    const against = [...this.placeOf.keys()].filter((finding) => finding.status !== "pass");
    const holdsHit = ({ message, call, findings }) =>
      isSought(message?.text, call?.name, call?.arguments, call?.result, ...findings.map(({ detail }) => detail));
    this.hasHit = this.events.some(holdsHit);
    this.opening = this.events.find(holdsHit) ??
      this.placeOf.get(against.find((finding) => finding.check === check) ?? against[0]);
    this.showAround(this.opening?.index ?? 0);
    this.element.timeline = this;
  }

  showAround(index) {
    const from = index < EVENTS_AT_ONCE ? 0 : index - LEAD_IN_EVENTS;
    this.show(from, from + EVENTS_AT_ONCE);
  }

  show(from, to) {
    this.from = Math.max(0, from);
    this.to = Math.min(this.events.length, to);
    const later = this.events.length - this.to;
    const turnPage = (label, start) =>
      el("li", {}, el("button", { onclick: () => this.turnTo(start) }, label));
    fill(this.element,
      this.from > 0 && turnPage(`Earlier (${counted(this.from, "event")})`, this.from - EVENTS_AT_ONCE),
      this.events.slice(this.from, this.to).map((event) => (event.element ??= this.draw(event))),
      later > 0 && turnPage(`Later (${counted(later, "event")})`, this.to));
  }

  turnTo(start) {
    this.show(start, Math.max(0, start) + EVENTS_AT_ONCE);
    this.reveal(this.events[this.from]);
  }

  reveal(event) {
    if (event.index < this.from || event.index >= this.to) this.showAround(event.index);
    event.element.focus({ preventScroll: true });
    event.element.scrollIntoView({ block: "nearest" });
  }

  draw({ turn, message, call, findings, reasons }) {
    const speaker = message?.speaker ?? (call.actor === "user" ? "user call" : "call");
    const note = (finding) => renderNote(finding, message, this.view, call);
    return el("li", { className: "event", tabIndex: -1 },
      el("span", { className: "who" }, `${turn} ${speaker}`),
      message ? renderMessage(message, findings) : renderCall(call, !call.status),
      findings.length + reasons.length > 0 &&
        inPortions(el("ul", { className: "notes" }), [...findings, ...reasons], (item) => (item.steps ? renderReason : note)(item)));
  }
}

/** Gives each finding to the message that it quotes, else to its call, else to its turn. */
function placeFindings(findings, events, callEvents) {
  const firstAtTurn = new Map(events.toReversed().map((event) => [event.turn, event]));
  const placeOf = new Map();
  for (const finding of findings) {
    const atTurn = firstAtTurn.get(finding.turn);
    const event = finding.quote ? atTurn ?? callEvents[finding.call] : callEvents[finding.call] ?? atTurn;
    if (!event) continue;
    // One cause, such as an uncovered language, can leave several dimensions unchecked.
    const isTold = finding.status === "unchecked" &&
      event.findings.some(({ check, detail }) => check === finding.check && detail === finding.detail);
    if (!isTold) event.findings.push(finding);
    placeOf.set(finding, event);
  }
  return placeOf;
}

function placeReasons(reasons, events, callEvents) {
  const firstAtTurn = new Map(events.toReversed().map((event) => [event.turn, event]));
  for (const reason of reasons) (callEvents[reason.call] ?? firstAtTurn.get(reason.turn))?.reasons.push(reason);
}

function renderReason({ heading, steps }) {
  return el("li", { className: "reason" },
    el("p", { className: steps.length > 0 ? "" : "muted" }, heading),
    steps.map(({ rule, text }) => el("p", { className: "step muted" }, text, " ", identifier(rule))));
}

/** The lines of policy that would change the verdict. A click selects them, for copying. */
function renderFixes({ fixes = [] }, view) {
  return fixes.length > 0 && el("details", { className: "fixes" },
    el("summary", {}, "Is this verdict wrong?"),
    fixes.map(([condition, lines]) => [el("p", {}, `${condition}, add to your policy:`), el("pre", {}, lines)]),
    view.untried && el("p", { className: "muted" }, el("code", {}, "keptword show"), " may find lines that correct all such findings."));
}

function renderMessage(message, findings) {
  const properties = { className: `said ${message.speaker}`, dir: "auto" };
  if (!message.visible) {
    properties.className += " unseen";
    properties.title = "The customer did not see this";
  }
  return withHits(el("div", properties, marked(message.text, findings)));
}

/** Findings come worst first, and where two quotes overlap the worse one keeps the mark. */
function marked(text, findings) {
  const spans = [];
  for (const { quote, status } of findings) {
    const start = quote ? text.indexOf(quote) : -1;
    if (start < 0) continue;
    const end = start + quote.length;
    if (spans.every((span) => end <= span.start || start >= span.end)) spans.push({ start, end, status });
  }
  const parts = [];
  let done = 0;
  for (const { start, end, status } of spans.sort((a, b) => a.start - b.start)) {
    parts.push(text.slice(done, start), el("mark", { className: status }, text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done)];
}

function renderCall(call, withResult = false) {
  const preview = (text) => muted(text.slice(0, 200).replace(/\s+/g, " ") + (text.length > 200 ? "…" : ""));
  return folded("call",
    [call.status && badge(call.status), el("code", {}, el("b", {}, call.name), " ", preview(call.arguments)),
      call.result && el("code", { className: withResult ? "result" : "result on-paper" }, "→ ", preview(call.result))],
    [call.arguments, call.result ?? "No result is recorded."]);
}

function renderNote(finding, message, view, callShown) {
  const citedCall = view.calls[finding.call];
  const unmarked = finding.quote && !message?.text.includes(finding.quote);
  return el("li", { className: `note notice ${finding.status}` },
    el("p", {}, badge(finding.status), " ", el("b", {}, finding.title), finding.advisory && muted(" (advisory judge)")),
    unmarked && el("p", {}, el("mark", { className: finding.status }, finding.quote)),
    withHits(el("p", {}, finding.detail)),
    citedCall && citedCall !== callShown && renderCall(citedCall, true),
    renderFixes(finding, view));
}

const drawHeld = (holder) => fill(holder, renderConversation(JSON.parse(holder.firstElementChild.textContent)));
const conversationWatcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    conversationWatcher.unobserve(target);
    drawHeld(target);
  }
}, { rootMargin: "400px" });
// What starts unfolded is drawn at once, so that it is there when the page is printed or searched.
for (const holder of document.querySelectorAll(".lazy-conversation")) {
  if (holder.closest("details[open], .at-once")) drawHeld(holder);
  else conversationWatcher.observe(holder);
}

// Paper has no next page to click, so every event is laid out for it.
addEventListener("beforeprint", () => {
  for (const { timeline } of document.querySelectorAll(".timeline")) {
    const { from, to } = timeline;
    timeline.show(0, Infinity);
    addEventListener("afterprint", () => timeline.show(from, to), { once: true });
  }
});
