// A sheet's boxes: reading them, keeping them in the browser, and showing a wide table a step at a time.
// A box's ID is "kind|step|cell". The script for homework or for practice supplies `judge` and `refreshed`.
const byId = (id) => document.getElementById(id);
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const given = JSON.parse(byId("given").textContent);
const say = (name, ...values) => given.words[name].replace(/\{(\d)\}/g, (_, n) => values[n]);
const STORAGE_KEY = `rosenblatt ${given.key ? "practice" : "homework"} ${given.file.id}`;

let typed = {}; // every answer, by the name of its control

const textOf = (box) => (typed[box.dataset.id] ?? "").trim();
const cellOf = (box) => box.dataset.id.split("|")[2];
const isAsked = (box) => !box.closest("[hidden]");
const boxesIn = (parent) => all(".box", parent).filter(isAsked);

// Gives NaN for text that is no number. As in marking, any working before an = is passed over.
function numberOf(text) {
  const result = text.replaceAll("²", "^").normalize("NFKC").replace(/^.*[=≈≒]/, "").trim();
  const plain = result.replaceAll("−", "-").replace(",", ".").replace(/ *[/⁄] */, "/");
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain)) return Number(plain);
  const fraction = plain.match(/^([+-]?\d+)\/(0*[1-9]\d*)$/);
  return fraction ? fraction[1] / fraction[2] : NaN;
}

function keep() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(typed));
  } catch {
    byId("not_kept").hidden = false;
  }
}

// Another tab may have the same sheet open, so this also runs whenever that one keeps an answer.
function restore() {
  try {
    typed = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
  } catch {
    byId("not_kept").hidden = false;
  }
  showTyped();
}

function showTyped() {
  for (const control of all("input, textarea")) {
    const text = typed[control.name] ?? "";
    if (control.type === "radio") control.checked = control.value === text;
    else if (control.value !== text) control.value = text;
  }
  refresh();
}

function write(name, text) {
  if (text) typed[name] = text;
  else delete typed[name];
  keep();
}

// A table of steps. It shows one step at a time if the whole of it is wider than the page.
class Steps {
  at = 0;

  constructor(node) {
    this.node = node;
    this.groups = all("tbody", node);
    this.start = JSON.parse(node.dataset.start);
    this.menu = node.querySelector("select");
    this.titles = [...this.menu.options].map((option) => option.textContent);
    this.menu.onchange = () => this.go(this.menu.selectedIndex);
    node.querySelector(".back").onclick = () => this.go(this.at - 1);
    node.querySelector(".forward").onclick = () => this.go(this.at + 1);
    for (const button of all(".before button", node)) button.onclick = () => this.copyWeights();
  }

  fit() {
    this.node.classList.remove("stepped");
    const isTooWide = this.node.querySelector("table").offsetWidth > this.node.clientWidth;
    this.node.classList.toggle("stepped", isTooWide);
  }

  go(to) {
    this.at = Math.max(0, Math.min(this.groups.length - 1, to));
    this.refresh();
  }

  // Each box of this step that carries over, with the text that it had in the step before.
  carried() {
    const earlier = this.at ? all(".box", this.groups[this.at - 1]) : [];
    return all(".box", this.groups[this.at])
      .map((box, n) => ({ box, text: this.at ? textOf(earlier[n]) : this.start[cellOf(box)] }))
      .filter(({ box }) => cellOf(box) in this.start);
  }

  // It fills only empty boxes, so that a stray tap loses nothing.
  copyWeights() {
    for (const { box, text } of this.carried()) if (!textOf(box)) write(box.dataset.id, text);
    showTyped();
  }

  refresh() {
    this.groups.forEach((group, n) => {
      const boxes = all(".box", group);
      group.classList.toggle("current", n === this.at);
      const sign = group.querySelector(".wrong") ? "✗" : boxes.every(textOf) ? "●" : boxes.some(textOf) ? "◐" : "○";
      this.menu.options[n].textContent = `${sign} ${this.titles[n]}`;
    });
    this.menu.selectedIndex = this.at;
    const before = this.groups[this.at].querySelector(".before span");
    const weights = this.carried().map(({ box, text }) => `${box.firstElementChild.textContent}\u00a0=\u00a0${text || "?"}`);
    if (before) before.textContent = say("before_step", weights.join(", "));
  }
}

const tables = all(".steps").map((node) => new Steps(node));

// The box that is being typed in is not called wrong until the student has left it, or asked for the next.
let unfinished = null;

// Marks each box by `judge`, which gives { verdict, hint }, and puts each group's first hint below it.
function showVerdicts(form) {
  let followsWrong = false;
  for (const group of all(".group", form)) {
    let shown = "";
    for (const box of boxesIn(group)) {
      const text = textOf(box);
      let { verdict, hint } = text ? judge(box, followsWrong) : {};
      if (text && Number.isNaN(numberOf(text))) [verdict, hint] = ["wrong", say("box_not_number")];
      if (verdict === "wrong" && box === unfinished) verdict = undefined;
      box.classList.toggle("right", verdict === "right");
      box.classList.toggle("wrong", verdict === "wrong");
      (box.matches(".number") ? box.lastElementChild : box).setAttribute("aria-invalid", verdict === "wrong");
      if (verdict !== "wrong") continue;
      shown ||= `${box.firstElementChild.textContent} — ${hint}`;
      followsWrong = true;
    }
    const place = group.querySelector(".hint");
    if (place.textContent !== shown) place.textContent = shown;
  }
}

// Brings one problem's form up to date, or with none all of them.
function refresh(changed) {
  for (const form of changed ? [changed] : all(".form")) {
    for (const group of all("[data-when]", form)) group.hidden = typed[group.dataset.when] !== group.dataset.is;
    showVerdicts(form);
    tables.find(({ node }) => form.contains(node))?.refresh();
    refreshed(form);
  }
}

function listenToBoxes() {
  document.addEventListener("input", ({ target }) => {
    if (!target.name) return;
    unfinished = target.closest(".number");
    write(target.name, target.value);
    if (target.closest(".form")) refresh(target.closest(".form"));
  });
  document.addEventListener("focusout", ({ target }) => {
    if (!unfinished?.contains(target)) return;
    unfinished = null;
    refresh(target.closest(".form"));
  });
  // A second tap takes a choice back. The first tap's click comes before its input, so it finds another value.
  document.addEventListener("click", ({ target }) => {
    if (target.type !== "radio" || typed[target.name] !== target.value) return;
    write(target.name, "");
    showTyped();
  });
  byId("clear").onclick = () => {
    if (!confirm(say("confirm_clear"))) return;
    typed = {};
    keep();
    for (const table of tables) table.go(0);
    showTyped();
  };
  addEventListener("storage", ({ key }) => key === STORAGE_KEY && restore());
}

function start() {
  document.documentElement.classList.add("live");
  listenToBoxes();
  listenToKeys();
  restore();
  for (const table of tables) table.go(table.groups.findLastIndex((group) => all(".box", group).some(textOf)));
  let width;
  const fit = () => {
    if (width === innerWidth) return; // a phone's keyboard changes only the height
    width = innerWidth;
    chooseKeypad();
    for (const table of tables) table.fit();
  };
  addEventListener("resize", fit);
  fit();
}
