// Everything that the pages show is built here, as text nodes: no string is ever parsed as HTML.

// The characters that core/text.py spells out, apart from the carriage return.
const UNSAFE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function visible(text) {
  return text.replace(UNSAFE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `el("p", {className: "muted"}, "text", child)`. Children that are not truthy are left out. */
function el(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

function fill(parent, ...children) {
  const shown = children.flat(2).filter(Boolean);
  parent.replaceChildren(...shown.map((child) => (typeof child === "string" ? visible(child) : child)));
  return parent;
}

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const muted = (text) => el("span", { className: "muted" }, text);
const option = (value, label) => el("option", { value }, label ?? value);
const verdictName = (name) => (name === "not_applicable" ? "n/a" : name.replace("_", " "));
const badge = (name) => el("span", { className: `badge ${name}` }, verdictName(name));
const identifier = (id) => el("code", { className: "identifier" }, id);
/** A dimension or rule in words, with its identifier beside it. */
const named = (words, id) => (words === id ? [id] : [words, " ", identifier(id)]);

/** Brings `target` into view in `holder` and any box between them, and leaves the page where it is. */
function scrollWithin(holder, target) {
  for (let box = target.parentElement; holder.contains(box); box = box.parentElement) {
    const [outer, inner] = [box.getBoundingClientRect(), target.getBoundingClientRect()];
    const top = outer.top + (parseFloat(getComputedStyle(box).scrollPaddingTop) || 0);
    box.scrollTop += Math.min(inner.top - top, Math.max(0, Math.ceil(inner.bottom - outer.bottom) + 12));
  }
}

/** The conversation that an address names: by its id, or as `#at-N` by its position. */
function linkInAddress() {
  const position = location.hash.match(/^#at-(\d+)$/);
  if (position) return { position: Number(position[1]) };
  const parts = new URLSearchParams(location.hash.slice(1));
  const whole = (name) => (/^-?\d+$/.test(parts.get(name)) ? Number(parts.get(name)) : null);
  if (!parts.has("id")) return null;
  return { link: { id: parts.get("id"), arm: parts.get("of"), trial: whole("trial"), copy: whole("copy") ?? 1 } };
}

/** Calls `actions[key]` for a key pressed outside a text field or menu. */
function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (modified || event.target.matches("input:not([type=checkbox]), textarea, select")) return;
    if (event.key === "Enter" && event.target.matches("button, a, summary")) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
