// What the players and the playground share: a few helpers, and the controls that walk through a run.
const byId = (id) => document.getElementById(id);
const given = JSON.parse(byId("given").textContent);
const say = (name, ...values) => given.words[name].replace(/\{(\d)\}/g, (_, n) => values[n]);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const between = (from, to, share) => from.map((value, j) => value + share * (to[j] - value));

function draw(parent, name, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function writeLines(parent, lines) {
  parent.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
}

// With `isNew`, Back leads to the address before.
function writeAddress(address, isNew) {
  try {
    if (isNew) history.pushState(null, "", address);
    else history.replaceState(null, "", address);
  } catch {
    // A browser may limit changes to its history, or forbid them in a frame. The page works on without them.
  }
}

const addressFields = () => new URLSearchParams(location.hash.slice(1));

function stepInAddress() {
  const step = addressFields().get("step");
  return /^\d+$/.test(step) ? +step : null;
}

function writeStep(step) {
  const fields = addressFields();
  fields.set("step", step);
  writeAddress(`#${fields}`, false);
}

const STEP_MILLISECONDS = 1000, SHORTEST_TICK = 40;
const REST_MILLISECONDS = 350; // before a step goes into the address, which a browser lets change only so often

// The buttons, slider and keys that move through a run's steps, of which step 0 is the start.
// They go no further than step `barrier`. Each move calls show(step, whether the barrier stopped it).
class Controls {
  at = 0;
  barrier = Infinity;
  timer = null;
  addressTimer = null;
  pace = 1; // steps a second, at the usual speed

  constructor(steps, show) {
    this.steps = steps;
    this.show = show;
    const actions = {
      first: () => this.jump(0),
      back: () => this.jump(this.at - 1),
      play: () => this.play(!this.timer),
      next: () => this.jump(this.at + 1),
      last: () => this.jump(this.last),
      previous_update: () => this.jump(this.nearestUpdate(-1)),
      next_update: () => this.jump(this.nearestUpdate(1)),
    };
    for (const [id, action] of Object.entries(actions)) byId(id)?.addEventListener("click", action);
    byId("slider").oninput = (event) => this.jump(+event.target.value);
    byId("speed").onchange = () => this.play(Boolean(this.timer));
    listenToKeys(actions);
  }

  get last() {
    return this.steps.length - 1;
  }

  nearestUpdate(direction) {
    let n = this.at + direction;
    while (this.steps[n] && !this.steps[n].updated) n += direction;
    return n;
  }

  go(to) {
    const wanted = clamp(to, 0, this.last), held = wanted > this.barrier;
    this.at = Math.min(wanted, this.barrier);
    // The length of a run would give away when it converges.
    Object.assign(byId("slider"), { max: Math.min(this.last, this.barrier + 1), value: this.at });
    byId("count").textContent = `${this.at} / ${this.barrier < this.last ? "?" : this.last}`;
    // A disabled button would lose the keyboard's focus, so those that lead nowhere are only marked.
    for (const id of ["first", "back", "previous_update"]) byId(id)?.setAttribute("aria-disabled", !this.at);
    for (const id of ["next", "last", "next_update"]) byId(id)?.setAttribute("aria-disabled", this.at === this.last);
    if (held || this.at === this.last) this.play(false);
    this.labelPlay();
    this.show(this.at, held);
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => writeStep(this.at), REST_MILLISECONDS);
  }

  // Shows the step at which a run opens, and leaves the address as it is.
  begin(step) {
    this.jump(step);
    clearTimeout(this.addressTimer);
  }

  jump(to) {
    this.play(false);
    this.go(to);
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = null;
    if (on && this.last) {
      if (this.at === this.last) this.go(0);
      const pause = STEP_MILLISECONDS / (this.pace * byId("speed").value), stride = Math.ceil(SHORTEST_TICK / pause);
      this.timer = setInterval(() => this.go(this.at + stride), pause * stride);
    }
    this.labelPlay();
  }

  labelPlay() {
    byId("play").textContent = say(this.timer ? "pause" : this.at && this.at === this.last ? "replay" : "play");
  }
}

function listenToKeys(actions) {
  // A click leaves the focus on its button. Space belongs to a control only if the keyboard went there.
  let clicked = false;
  document.addEventListener("pointerdown", () => (clicked = true));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = false;
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    const arrows = event.shiftKey ? { ArrowLeft: "previous_update", ArrowRight: "next_update" } : { ArrowLeft: "back", ArrowRight: "next" };
    const action = { ...arrows, Home: "first", End: "last", " ": "play" }[event.key];
    const users = action === "play" ? "button, input:not([type=range]), select, summary" : "select, [type=radio], #noise, .grid";
    if (!action || (!clicked && event.target.matches(users))) return;
    if (clicked) event.target.blur();
    event.preventDefault();
    actions[action]();
  });
}
