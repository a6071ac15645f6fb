// The review app's label: the seven verdicts, those on the policy's criteria and the note, and what colleagues have said.

const DIMENSIONS = embedded("dimensions");
const TITLES = embedded("titles");

const titleFor = (id) => (Object.hasOwn(TITLES, id) ? TITLES[id] : id);
const mayNotApply = (name) => name === "task_resolution" || !DIMENSIONS.includes(name);
const choicesFor = (name) => ["pass", "fail", ...(mayNotApply(name) ? ["not_applicable"] : [])];
const LAST_KEY = 9;

class LabelForm {
  /** `onEdit` is called with the draft after each change. */
  constructor(onEdit) {
    this.onEdit = onEdit;
    byId("note").oninput = () => onEdit(this.draft);
  }

  /**
   * The verdicts start as the verifier's, then the reviewer's own, then what they left unsaved.
   * A criterion starts empty and may stay so, since its labels are what the judge is examined on.
   */
  show(item, unsaved) {
    this.item = item;
    byId("form").hidden = byId("note").hidden = !item;
    if (!item) return;
    const found = item.view.dimensions.map(({ name, status }) => [name, status]);
    this.found = new Map([...found, ...item.criteria]);
    this.names = [...DIMENSIONS, ...item.criteria.map(([name]) => name)];
    const given = [item.mine, unsaved].flatMap((label) => Object.entries(label?.verdicts ?? {}));
    this.verdicts = Object.fromEntries([...found, ...given]
      .filter(([name, verdict]) => this.names.includes(name) && choicesFor(name).includes(verdict)));
    this.edits = unsaved?.edits === undefined ? item.mine?.id ?? null : unsaved.edits;
    const all = [item.mine, ...item.opinions].filter(Boolean);
    const stated = (name) => new Set(all.map((label) => label.verdicts[name]).filter(Boolean));
    this.contested = this.names.filter((name) => stated(name).size > 1);
    byId("note").value = (unsaved ?? item.mine)?.note ?? "";
    fill(byId("verdicts"), this.names.map((dimension) => this.drawVerdict(dimension)));
    fill(byId("opinions"), item.opinions.map((label) => this.drawOpinion(label)));
    byId("form").scrollTop = 0;
  }

  get draft() {
    return { verdicts: this.verdicts, note: byId("note").value, edits: this.edits };
  }

  get undecided() {
    return DIMENSIONS.filter((dimension) => !this.verdicts[dimension]);
  }

  choose(dimension, verdict) {
    if (byId("desk").ariaBusy === "true" || !this.item) return;
    this.verdicts[dimension] = verdict;
    const row = this.drawVerdict(dimension);
    byId("verdicts").children[this.names.indexOf(dimension)].replaceWith(row);
    scrollWithin(byId("form"), row);
    byId("item").focus({ preventScroll: true });
    this.onEdit(this.draft);
  }

  /** An undecided dimension fails first, since passing is what `a` does. */
  change(index) {
    const dimension = this.item && this.names[index];
    if (!dimension) return;
    const choices = choicesFor(dimension);
    const current = this.verdicts?.[dimension] ?? "pass";
    this.choose(dimension, choices[(choices.indexOf(current) + 1) % choices.length]);
  }

  drawVerdict(dimension) {
    const index = this.names.indexOf(dimension);
    const chosen = this.verdicts[dimension];
    const found = this.found.get(dimension);
    const overruled = chosen && choicesFor(dimension).includes(found) && chosen !== found;
    const button = (verdict) => el("button",
      { className: verdict, ariaPressed: String(verdict === chosen), onclick: () => this.choose(dimension, verdict) },
      verdictName(verdict));
    const className = this.contested.includes(dimension) ? "verdict contested" : "verdict";
    return el("div", { className, role: "group", ariaLabel: `${titleFor(dimension)} (${dimension})` },
      el("span", { className: "question" }, index < LAST_KEY && el("kbd", {}, String(index + 1)), " ", titleFor(dimension)),
      el("span", {}, choicesFor(dimension).map(button)),
      el("span", { className: "about" }, identifier(dimension),
        found && el("span", { className: overruled ? "muted overruled" : "muted" },
          `${overruled ? "overrules" : index < DIMENSIONS.length ? "verifier:" : "judge:"} ${verdictName(found)}`)));
  }

  /** What the colleague failed, and their word on whatever is contested. */
  drawOpinion({ reviewer, verdicts, note }) {
    const shown = Object.entries(verdicts).filter(([name, verdict]) => verdict === "fail" || this.contested.includes(name));
    return el("div", { className: this.contested.length > 0 ? "notice suspicious" : "notice" },
      el("b", {}, reviewer), " ",
      shown.map(([name, verdict]) => el("span", { title: name }, badge(verdict), ` ${titleFor(name)} `)),
      shown.length === 0 && muted("failed nothing"),
      note && el("div", { className: "written" }, note));
  }
}
