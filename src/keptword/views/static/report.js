// The report's list: filters, search and paging over the rows that views/run/page.py writes.

const ROWS_AT_ONCE = 50;
const SEARCH_DELAY_MS = 150;
const SEARCH_REDRAW_MS = 500;
const FILTERS = ["search", "recommendation", "dimension", "status", "cause", "arm", "slice"];

const names = embedded("names");
const causes = embedded("cause-data");
const inRunOrder = embedded("row-data")
  .map(([id, title, risk, recommendation, statuses, causeNumbers, quote, arm, trial, slices, customer], position) => ({
    position, id, title: title ?? id, risk, statuses, causeNumbers, quote, arm, trial, slices, customer,
    recommendation: names.recommendations[recommendation],
  }));
const rows = inRunOrder.toSorted((a, b) => b.risk - a.risk);

const chunks = [...document.querySelectorAll("script[data-positions]")]
  .map((element) => ({ element, positions: JSON.parse(element.dataset.positions) }));
const chunkOf = new Map(chunks.flatMap((chunk) => chunk.positions.map((position) => [position, chunk])));

const state = { matches: rows, first: 0, wanted: null, selected: null, drawn: null, search: null, lastChange: null };

async function readChunk({ element }) {
  if (!("compressed" in element.dataset)) return JSON.parse(element.textContent);
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Searches the transcripts a chunk at a time, so that typing and scrolling carry on. */
async function searchTranscripts(search) {
  let shownAt = performance.now();
  for (const chunk of chunks) {
    const views = await readChunk(chunk);
    if (state.search !== search) return;
    views.forEach((view, index) => {
      if (searchableText(view).search(search.pattern) >= 0) search.found.add(chunk.positions[index]);
    });
    if (performance.now() - shownAt > SEARCH_REDRAW_MS) {
      applyFilters();
      shownAt = performance.now();
    }
  }
  search.finished = true;
  applyFilters();
}

function searchableText(view) {
  return [
    ...view.facts.map(([, value]) => value),
    ...view.background.map(([, text]) => text),
    ...view.messages.map((message) => message.text),
    ...view.calls.flatMap((call) => [call.name, call.arguments, call.result]),
    ...view.findings.map((finding) => finding.detail),
  ].join("\n");
}

function searchTest({ pattern, found }) {
  const holds = (...texts) => texts.join("\n").search(pattern) >= 0;
  const inCause = causes.map((cause) => holds(cause.title, cause.check));
  return (row) => found.has(row.position) || row.causeNumbers.some((cause) => inCause[cause]) ||
    holds(row.id, row.quote, row.customer);
}

/** The words as they are typed, in any case and with any white space between them. */
const patternOf = (query) => new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "giu");

/** A dimension chosen without a verdict means any finding in it. */
function verdictTest(dimension, status) {
  const wanted = (status ? [status] : ["fail", "suspicious", "unchecked"])
    .map((name) => String(names.statuses.indexOf(name)));
  const index = names.dimensions.indexOf(dimension);
  return (row) => wanted.some((code) => (dimension ? row.statuses[index] === code : row.statuses.includes(code)));
}

/** Lists what the filters admit, and selects the conversation that was asked for if it is among it. */
function applyFilters() {
  const { search, recommendation, dimension, status, cause, arm, slice } =
    Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  const query = search.trim();
  if (query !== (state.search?.query ?? "")) {
    sought = query ? patternOf(query) : null;
    state.search = query ? { query, pattern: sought, found: new Set(), finished: false } : null;
    if (state.search) searchTranscripts(state.search);
  }
  const tests = [
    state.search && searchTest(state.search),
    recommendation && ((row) => row.recommendation === recommendation),
    (dimension || status) && verdictTest(dimension, status),
    cause && ((row) => row.causeNumbers.some((index) => causes[index].address === cause)),
    arm && ((row) => row.arm === arm),
    slice && ((row) => row.slices.includes(slice)),
  ].filter(Boolean);
  state.matches = rows.filter((row) => tests.every((test) => test(row)));
  select(Math.max(0, state.matches.indexOf(state.wanted)));
}

function select(index) {
  const row = state.matches[index] ?? null;
  const check = causes.find((cause) => cause.address === byId("cause").value)?.check;
  const drawn = JSON.stringify([row?.position, state.search?.query, check]);
  state.selected = row;
  state.first = index - (index % ROWS_AT_ONCE);
  drawList();
  if (drawn !== state.drawn) drawDetail(row, check, (state.drawn = drawn));
}

/** The reader's own choice of a row. */
function choose(index, change) {
  state.wanted = state.matches[index];
  select(index);
  writeAddress(change);
}

/** Those that share its id are told apart by arm, then trial, then their order. */
function linkTo(row) {
  let twins = inRunOrder.filter((other) => other.id === row.id);
  const link = { id: row.id };
  for (const [name, field] of [["of", "arm"], ["trial", "trial"]]) {
    if (twins.length === 1 || row[field] === null) continue;
    link[name] = row[field];
    twins = twins.filter((other) => other[field] === row[field]);
  }
  return twins[0] === row ? link : { ...link, copy: twins.indexOf(row) + 1 };
}

function linkedRow({ position, link }) {
  if (!link) return inRunOrder[position];
  const fits = (row) => row.id === link.id && [null, row.arm].includes(link.arm) && [null, row.trial].includes(link.trial);
  return inRunOrder.filter(fits)[link.copy - 1];
}

/** Each change is a step of the browser's history, apart from a `change` that goes on, as typing does. */
function writeAddress(change = null) {
  const filters = FILTERS.map((id) => [id, byId(id).value]).filter(([, value]) => value);
  const link = state.wanted && state.wanted === state.selected ? linkTo(state.wanted) : {};
  const hash = String(new URLSearchParams([...filters, ...Object.entries(link)]));
  const goesOn = change !== null && change === state.lastChange;
  state.lastChange = change;
  byId("unknown").hidden = true;
  if (hash !== location.hash.slice(1)) history[goesOn ? "replaceState" : "pushState"](null, "", `#${hash}`);
}

function followAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const linked = linkInAddress();
  FILTERS.forEach((id) => { byId(id).value = parts.get(id) ?? ""; });
  const unknown = FILTERS.filter((id) => byId(id).selectedIndex < 0);
  unknown.forEach((id) => { byId(id).value = ""; });
  state.wanted = linked && linkedRow(linked);
  state.lastChange = null;
  const missing = unknown.map((id) => `${id} “${parts.get(id)}”`);
  if (linked && !state.wanted) missing.push(`conversation “${linked.link?.id ?? location.hash}”`);
  fill(byId("unknown"), `The address names what this run does not have: ${missing.join(", ")}.`).hidden = missing.length === 0;
  applyFilters();
  if (location.hash) byId("conversations").scrollIntoView();
}

function drawList() {
  const { matches, first, search } = state;
  const shown = matches.slice(first, first + ROWS_AT_ONCE);
  const range = matches.length > ROWS_AT_ONCE ? `${number(first + 1)}–${number(first + shown.length)} of ` : "";
  const searching = search && !search.finished ? ", searching…" : "";
  const hadFocus = byId("rows").contains(document.activeElement);
  fill(byId("count"), range + counted(matches.length, "conversation") + searching);
  fill(byId("rows"), shown.map((row, offset) => drawRow(row, first + offset)));
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + ROWS_AT_ONCE >= matches.length;
  if (selectedButton()) scrollWithin(byId("rows"), selectedButton());
  if (hadFocus) focusSelected();
}

function drawRow(row, index) {
  const [worst, ...others] = row.causeNumbers;
  const current = row === state.selected;
  const onclick = () => {
    choose(index);
    const isBelowTheList = byId("detail").offsetTop > byId("rows").offsetTop;
    if (isBelowTheList) byId("detail").scrollIntoView({ block: "nearest" });
  };
  return el("li", {},
    el("button", { onclick, ariaCurrent: String(current), tabIndex: current ? 0 : -1 },
      el("span", {}, badge(row.recommendation), " ", withHits(el("b", {}, row.title)), " ", row.arm && muted(row.arm)),
      causes[worst] && withHits(el("span", {}, causes[worst].title, others.length > 0 && muted(` +${others.length}`))),
      row.quote && withHits(muted(`“${row.quote}”`))));
}

async function drawDetail(row, check, drawn) {
  const chunk = row && chunkOf.get(row.position);
  const view = chunk && (await readChunk(chunk))[chunk.positions.indexOf(row.position)];
  if (drawn !== state.drawn) return;
  if (view) showConversation(byId("detail"), view, check);
  else fill(byId("detail"), row ? withoutTranscript(row) : muted("No conversation matches."));
}

function withoutTranscript(row) {
  const detail = "This page does not hold the transcript; keptword review shows it.";
  const findings = row.causeNumbers.map((cause) => ({ ...causes[cause], detail: "" }));
  const view = { ...row, facts: row.customer ? [["customer", row.customer]] : [], background: [], messages: [], calls: [], findings };
  return [renderConversation(view), el("p", { className: "notice" }, detail)];
}

const selectedButton = () => byId("rows").querySelector('[aria-current="true"]');
const focusSelected = () => selectedButton()?.focus();

function move(step) {
  const index = state.matches.indexOf(state.selected) + step;
  if (state.matches[index]) choose(index, "move");
  focusSelected();
}

function filtersChanged(change) {
  applyFilters();
  writeAddress(change);
}

function setUpFilters() {
  const slices = [...new Set(rows.flatMap((row) => row.slices))].sort();
  const causeLabel = (cause) => `${cause.title} (${cause.status}, ${number(cause.conversations)})`;
  causes.forEach((cause) => byId("cause").append(option(cause.address, causeLabel(cause))));
  slices.forEach((slice) => byId("slice").append(option(slice)));
  byId("slice").hidden = slices.length === 0;
  byId("arm").hidden = byId("arm").length < 3;
  let timer;
  for (const id of FILTERS) {
    byId(id).oninput = () => {
      clearTimeout(timer);
      if (id === "search") timer = setTimeout(filtersChanged, SEARCH_DELAY_MS, "search");
      else filtersChanged();
    };
  }
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.onclick = () => {
      FILTERS.forEach((id) => { byId(id).value = button.dataset[id] ?? ""; });
      filtersChanged();
      byId("conversations").scrollIntoView();
      focusSelected();
    };
  }
}

function setUpNavigation() {
  byId("previous").onclick = () => choose(state.first - ROWS_AT_ONCE);
  byId("next").onclick = () => choose(state.first + ROWS_AT_ONCE);
  byId("down").onclick = () => byId("conversations").focus();
  addEventListener("hashchange", followAddress);
  byId("rows").onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    move(step);
  };
  onKeys({
    j: () => move(1),
    k: () => move(-1),
    e: () => revealNextFinding(byId("detail")),
    "/": () => byId("search").focus(),
  });
}

function start() {
  setUpFilters();
  setUpNavigation();
  if (chunkOf.size < rows.length) {
    fill(byId("capped"),
      `To stay quick, this page holds the transcripts of the ${number(chunkOf.size)} riskiest of ` +
      `${counted(rows.length, "conversation")}, and searches only those in full. Every verdict is listed; `,
      el("code", {}, "keptword review"), " shows every transcript.").hidden = false;
  }
  followAddress();
}

start();
