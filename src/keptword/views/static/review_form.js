// The review app's label: the seven verdicts and the note, and what colleagues have said.

const DIMENSIONS = embedded("dimensions");
const TITLES = embedded("titles");

const titleFor = (id) => (Object.hasOwn(TITLES, id) ? TITLES[id] : id);
const choicesFor = (dimension) => ["pass", "fail", ...(dimension === "task_resolution" ? ["not_applicable"] : [])];

class LabelForm {
  /** `onEdit` is called with the draft after each change. */
  constructor(onEdit) {
    this.onEdit = onEdit;
    byId("note").oninput = () => onEdit(this.draft);
  }

  /** The verdicts start as the verifier's, then the reviewer's own, then what they left unsaved. */
  show(item, unsaved) {
    this.item = item;
    byId("form").hidden = byId("note").hidden = !item;
    if (!item) return;
    const found = item.view.dimensions.map(({ name, status }) => [name, status]);
    const given = [item.mine, unsaved].flatMap((label) => Object.entries(label?.verdicts ?? {}));
    this.verdicts = Object.fromEntries([...found, ...given]
      .filter(([name, verdict]) => DIMENSIONS.includes(name) && choicesFor(name).includes(verdict)));
    this.edits = unsaved?.edits === undefined ? item.mine?.id ?? null : unsaved.edits;
    const all = [item.mine, ...item.opinions].filter(Boolean);
    const stated = (name) => new Set(all.map((label) => label.verdicts[name]).filter(Boolean));
    this.contested = DIMENSIONS.filter((name) => stated(name).size > 1);
    byId("note").value = (unsaved ?? item.mine)?.note ?? "";
    fill(byId("verdicts"), DIMENSIONS.map((dimension) => this.drawVerdict(dimension)));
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
    byId("verdicts").children[DIMENSIONS.indexOf(dimension)].replaceWith(row);
    scrollWithin(byId("form"), row);
    byId("item").focus({ preventScroll: true });
    this.onEdit(this.draft);
  }

  /** An undecided dimension fails first, since passing is what `a` does. */
  change(dimension) {
    const choices = choicesFor(dimension);
    const current = this.verdicts?.[dimension] ?? "pass";
    this.choose(dimension, choices[(choices.indexOf(current) + 1) % choices.length]);
  }

  drawVerdict(dimension) {
    const index = DIMENSIONS.indexOf(dimension);
    const chosen = this.verdicts[dimension];
    const found = this.item.view.dimensions[index]?.status;
    const overruled = chosen && choicesFor(dimension).includes(found) && chosen !== found;
    const button = (verdict) => el("button",
      { className: verdict, ariaPressed: String(verdict === chosen), onclick: () => this.choose(dimension, verdict) },
      verdictName(verdict));
    const className = this.contested.includes(dimension) ? "verdict contested" : "verdict";
    return el("div", { className, role: "group", ariaLabel: `${titleFor(dimension)} (${dimension})` },
      el("span", { className: "question" }, el("kbd", {}, String(index + 1)), " ", titleFor(dimension)),
      el("span", {}, choicesFor(dimension).map(button)),
      el("span", { className: "about" }, identifier(dimension),
        found && el("span", { className: overruled ? "muted overruled" : "muted" },
          `${overruled ? "overrules" : "verifier:"} ${verdictName(found)}`)));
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
