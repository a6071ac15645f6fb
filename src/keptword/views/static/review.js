// The review app: asks the server for a conversation, and sends back the reviewer's verdicts.

const SCROLL_PIXELS = 240;
const DOUBLE_PRESS_MS = 350;
const NAME_KEPT_SECONDS = 365 * 24 * 3600;
const GROUP_HEADINGS = { fail: "Failed", suspicious: "Suspicious", unchecked: "Unchecked" };
const RISK_LANE = { lane: "risk" };
const BLIND_LANE = { lane: "blind" };
const MENUS = ["dimension", "slice"].filter(byId);

/** What this tab is doing. It outlasts a reload or a visit to another page; the token names the run. */
const work = JSON.parse(sessionStorage.getItem(location.search)) ?? {
  tab: String(Math.random()),
  reviewer: rememberedName(),
  lane: RISK_LANE,
  filters: {},
  secondOpinion: false,
  skipped: [],
  position: null,
  drafts: {},
  saved: [],
};
const keepWork = () => sessionStorage.setItem(location.search, JSON.stringify(work));

let lanes = [];
let item = null;
const form = new LabelForm((draft) => {
  work.drafts[draftKey(item)] = draft;
  keepWork();
});

/** A draft made beside the verifier's verdicts must not come back in the blind sample. */
const draftKey = ({ blind, position }) => `${blind} ${position}`;
const sameLane = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** In a cookie, because other storage is by port and each start takes a new one. A new `--reviewer` wins. */
function rememberedName() {
  const kept = new URLSearchParams(document.cookie.match(/(?:^|; )keptword-reviewer=([^;]*)/)?.[1]);
  const offered = byId("reviewer").defaultValue;
  return (kept.get("over") === offered && kept.get("name")) || offered;
}

function rename() {
  const input = byId("reviewer");
  input.value = work.reviewer = input.value.trim() || input.defaultValue;
  const kept = new URLSearchParams({ name: work.reviewer, over: input.defaultValue });
  document.cookie = `keptword-reviewer=${kept}; max-age=${NAME_KEPT_SECONDS}; path=/; samesite=strict`;
  keepWork();
  // The conversation on screen stays. It is asked for again only if it showed the old name's label.
  if (!item || item.mine) go({ position: item?.position });
}

async function post(name, body) {
  const options = { method: "POST", body: JSON.stringify({ reviewer: work.reviewer, ...body }) };
  const response = await fetch(`/api/${name}${location.search}`, options).catch(() => {
    throw new Error("The app has stopped. Saved labels are safe: run keptword review again and open its new link.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let busy = false;

/** Drops input while the server answers, a held key and the second click of two: none was meant for what comes next. */
function exclusive(action) {
  return async (...values) => {
    if (busy || values[0]?.repeat || values[0]?.detail > 1) return;
    byId("desk").ariaBusy = busy = true;
    try {
      await action(...values);
    } catch (error) {
      say(error.message, "fail");
    } finally {
      byId("desk").ariaBusy = busy = false;
    }
  };
}

function say(text, tone = "") {
  Object.assign(fill(byId("message"), text), { className: `notice ${tone}`, hidden: !text });
}

/** `place` is a position or a link. Without one, the lane's next conversation comes. */
async function load(place = {}) {
  const { lane, filters, secondOpinion, skipped, tab } = work;
  const screen = await post("screen", { ...lane, filters, second_opinion: secondOpinion, skipped, tab, ...place });
  item = screen.item;
  work.position = item?.position ?? null;
  keepWork();
  drawLanes(screen);
  drawItem();
}

const go = exclusive(load);

function drawLanes({ queue, sampled }) {
  lanes = [];
  const button = (lane, title, ...progress) => {
    lanes.push(lane);
    const properties = { onclick: () => enter(lane), ariaCurrent: String(sameLane(lane, work.lane)) };
    return el("button", properties, el("span", {}, title), progress.filter(Boolean).map(muted));
  };
  const causeButton = (cause) => {
    const [status, dimension, check] = cause.key;
    return button({ lane: "cause", cause: cause.key }, named(cause.title, check),
      status === "unchecked" && `Under “${titleFor(dimension)}”`, ...causeProgress(cause));
  };
  const groups = (status) => {
    const causes = queue.causes.filter((cause) => cause.key[0] === status);
    return causes.length === 0 ? [] : [el("h2", { className: status }, GROUP_HEADINGS[status]), ...causes.map(causeButton)];
  };
  byId("filters").hidden = !queue;
  fill(byId("lanes"),
    button(RISK_LANE, "Riskiest first", queue ? `${number(queue.settled)} of ${number(queue.required)} settled` : "Leave the blind sample"),
    button(BLIND_LANE, "Blind random sample", `${number(sampled)} labelled`),
    queue && button({ lane: "disputed" }, "Disagreements", `${number(queue.disputed)} waiting for a third`),
    queue && Object.keys(GROUP_HEADINGS).flatMap(groups));
}

/** The interval stands beside the counts that it comes from, which can be fewer than those read. */
function causeProgress({ size, read, failed, sampled, sampled_failed, share }) {
  const percent = (value) => Math.round(100 * value);
  return [
    `${number(read)} of ${number(size)} read${read ? `, ${number(failed)} failed` : ""}`,
    share && read < size &&
      `Drawn at random: ${number(sampled_failed)} of ${number(sampled)} failed, so ${percent(share.lower)}–${percent(share.upper)}% of all`,
  ];
}

function drawItem() {
  byId("save").disabled = !item;
  byId("skip").disabled = !item || item.blind;
  byId("item").dataset.position = item?.position ?? "";
  const skipped = work.skipped.length ? ` You skipped ${number(work.skipped.length)}; choose the queue again to see them.` : "";
  form.show(item, item && work.drafts[draftKey(item)]);
  if (item) showConversation(byId("item"), item.view, work.lane.cause?.[2]);
  else fill(byId("item"), muted(`Nothing here is left for you.${skipped}`));
  if (!document.activeElement.matches("select, input")) byId("item").focus({ preventScroll: true });
  // On a narrow screen Save lies below the conversation, and the next one must not arrive unseen.
  if (byId("item").getBoundingClientRect().top < 0) byId("item").scrollIntoView();
}

const save = exclusive(async () => {
  if (!item) return;
  if (form.undecided.length > 0) {
    const open = form.undecided.length === DIMENSIONS.length ? "all seven" : form.undecided.map((name) => `“${titleFor(name)}”`).join(", ");
    return say(`Decide ${open} first: a number key fails one, and a passes the rest.`, "suspicious");
  }
  const pause = new Promise((resolve) => setTimeout(resolve, DOUBLE_PRESS_MS));
  const { position, trajectory_id, blind, view } = item;
  const label = await post("label", { position, trajectory_id, blind, ...form.draft });
  delete work.drafts[draftKey(item)];
  work.saved.push(label.id);
  keepWork();
  say(`Saved ${view.title}.`, "pass");
  await Promise.all([load(), pause]);
});

const skip = exclusive(async () => {
  if (!item) return;
  if (item.blind) return say("Skipping would bias the sample.", "suspicious");
  work.skipped.push(item.position);
  say("");
  await load();
});

/** Two people can be under one name, so going back beyond this tab's own labels takes a yes. */
const undo = exclusive(async () => {
  let undone = await post("undo", { among: work.saved });
  if (!undone) {
    const question = `This tab has nothing more to undo. Withdraw the latest label under the name “${work.reviewer}”, whoever gave it?`;
    if (!confirm(question)) return say("Nothing was withdrawn.");
    undone = await post("undo", {});
  }
  if (!undone) return say("You have no label to undo.");
  if (undone.blind !== sameLane(work.lane, BLIND_LANE)) work.lane = undone.blind ? BLIND_LANE : RISK_LANE;
  work.drafts[draftKey(undone)] = { verdicts: undone.verdicts, note: undone.note };
  await load({ position: undone.position });
  say(`Withdrew your label of ${item.view.title}.`);
});

const enter = exclusive(async (lane) => {
  Object.assign(work, { lane, skipped: [] });
  say("");
  await load();
});

/** A link is followed once and then leaves the address, so that a reload stays where the reviewer is. */
const followAddress = exclusive(async () => {
  const linked = linkInAddress();
  history.replaceState(null, "", location.search);
  if (!linked) return load({ position: work.position });
  if (sameLane(work.lane, BLIND_LANE)) work.lane = RISK_LANE;
  await load(linked).catch(async (error) => {
    await load();
    throw error;
  });
});

/** The blind sample has its own key, so that stepping through the causes never lands in it. */
function stepLane(step) {
  const others = lanes.filter((lane) => lane !== BLIND_LANE);
  const index = others.findIndex((lane) => sameLane(lane, work.lane));
  enter(others.at((index + step) % others.length));
}

function toggleCalls() {
  const calls = [...byId("item").querySelectorAll(".event > .call")];
  const open = calls.some((call) => !call.open);
  calls.forEach((call) => { call.open = open; });
}

function setUpFilters() {
  MENUS.forEach((id) => { byId(id).value = work.filters[id] ?? ""; });
  byId("second-opinion").checked = work.secondOpinion;
  for (const control of [...MENUS, "second-opinion"].map(byId)) {
    // A menu keeps the focus only for someone who is stepping through it with the arrow keys.
    let arrowing = false;
    control.onkeydown = (event) => { arrowing = control.matches("select") && event.key.startsWith("Arrow"); };
    control.onpointerdown = () => { arrowing = false; };
    control.onchange = () => {
      work.filters = Object.fromEntries(MENUS.map((id) => [id, byId(id).value || null]));
      work.secondOpinion = byId("second-opinion").checked;
      if (!arrowing) control.blur();
      enter(work.lane);
    };
  }
}

function setUpControls() {
  byId("save").onclick = save;
  byId("skip").onclick = skip;
  byId("undo").onclick = undo;
  byId("reviewer").value = work.reviewer;
  byId("reviewer").onchange = rename;
  byId("reviewer").onkeyup = (event) => {
    if (event.key === "Enter" && !event.isComposing) byId("item").focus({ preventScroll: true });
  };
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") byId("item").focus();
  });
  byId("note").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    save(event);
  };
}

onKeys({
  ...Object.fromEntries(Array.from({ length: LAST_KEY }, (_, index) => [index + 1, () => form.change(index)])),
  a: () => item && form.undecided.forEach((dimension) => form.choose(dimension, "pass")),
  n: () => byId("note").focus(),
  Enter: save,
  s: skip,
  u: undo,
  b: () => enter(sameLane(work.lane, BLIND_LANE) ? RISK_LANE : BLIND_LANE),
  "[": () => stepLane(-1),
  "]": () => stepLane(1),
  j: () => byId("item").scrollBy(0, SCROLL_PIXELS),
  k: () => byId("item").scrollBy(0, -SCROLL_PIXELS),
  e: () => revealNextFinding(byId("item")),
  o: toggleCalls,
});
setUpFilters();
setUpControls();
addEventListener("hashchange", followAddress);
followAddress();
