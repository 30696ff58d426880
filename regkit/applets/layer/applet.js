// Shows the picture that Python drew, and relays input. No statistics happen here.
const PATIENCE_MS = 3000;
const REST_MS = 400;
const ROOMY = 300; // pixels of picture; to give it these, the heading may scroll out of view
const FEW = 3; // With more points or targets than this, they share one stop for the Tab key.
const KEYS = "Arrow keys move this point. Space goes to the next point, and 0 to 9 jump along them.";
const WAITING = "Waiting for Python. If the kernel was restarted, run this cell again.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const shown = new WeakMap();

function make(parent, tag, className = "", attributes = {}) {
  const node = ["svg", "g"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (className) node.setAttribute("class", className);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return parent.appendChild(node);
}

// Most of a picture is the same as in the last one, and is left alone.
function changed(node, value) {
  const key = typeof value === "string" ? value : JSON.stringify(value);
  if (shown.get(node) === key) return false;
  shown.set(node, key);
  return true;
}

// Lays out again only what differs: words are slow to set, and most of them stay put.
function patch(node, fresh) {
  if (node.childNodes.length !== fresh.childNodes.length) return node.replaceChildren(...fresh.childNodes);
  const olds = [...node.childNodes];
  [...fresh.childNodes].forEach((part, index) => {
    const old = olds[index];
    if (old.isEqualNode(part)) return;
    const kind = (one) => `${one.nodeName} ${one.getAttributeNames?.()}`;
    if (!part.attributes || kind(old) !== kind(part)) return old.replaceWith(part);
    for (const { name, value } of part.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    patch(old, part);
  });
}

function draw(group, markup) {
  if (changed(group, markup)) patch(group, Object.assign(group.cloneNode(), { innerHTML: markup }));
}

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
  return node;
}

// One message is under way at a time. Moves made meanwhile replace each other.
class Relay {
  constructor(model, onSilence) {
    Object.assign(this, { model, onSilence, waiting: [], sent: null, count: 0 });
    this.prefix = Math.random().toString(36).slice(2);
  }

  push(event) {
    const last = this.waiting.at(-1);
    const repeats = last?.kind === event.kind && last.name === event.name;
    if (repeats && event.kind === "nudge") {
      last.x += event.x;
      last.y += event.y;
    } else if (repeats && ["set", "drag", "room"].includes(event.kind)) {
      Object.assign(last, event);
    } else {
      this.waiting.push(event);
    }
    if (!this.sent) this.flush();
  }

  flush() {
    clearTimeout(this.timer);
    this.sent = this.waiting.length ? `${this.prefix}-${++this.count}` : null;
    if (!this.sent) {
      // Python stores the state only now, so that a drag never waits for the disk.
      this.timer = setTimeout(() => this.model.send({ to: "regkit-applet", resting: true }), REST_MS);
      return;
    }
    const events = this.waiting.splice(0);
    this.timer = setTimeout(() => {
      if (events.some((event) => event.kind !== "room")) this.onSilence();
      this.flush();
    }, PATIENCE_MS);
    this.model.send({ to: "regkit-applet", id: this.sent, events });
  }
}

// An arrow key, Home or End moves the focus along these buttons.
function step(event, buttons) {
  const [x, y] = ARROWS[event.key] ?? [];
  const place = { Home: 0, End: -1 }[event.key] ?? buttons.indexOf(event.target) + x + y;
  if (Number.isNaN(place)) return;
  event.preventDefault();
  buttons.at(place % buttons.length).focus();
}

// Each builds a control, and returns the function that brings it up to date.
const CONTROLS = {
  slider(box, spec, set) {
    const input = make(box, "input", "", { type: "range", max: spec.steps, "aria-label": spec.label });
    const output = make(box, "output", "", { "aria-hidden": true });
    output.style.width = `${spec.letters + 0.5}ch`;
    input.oninput = () => set(input.valueAsNumber);
    return ({ value, text }, idle) => {
      if (idle) input.value = value;
      if (!changed(output, text)) return;
      input.setAttribute("aria-valuetext", text);
      output.textContent = text;
    };
  },
  toggle(box, spec, set) {
    const input = make(box, "input", "", { type: "checkbox" });
    box.prepend(input);
    input.onchange = () => set(input.checked);
    return ({ value }, idle) => idle && (input.checked = value);
  },
  choice(box, spec, set) {
    const group = make(box, "div", "rk-options", { role: "group", "aria-label": spec.label });
    const buttons = spec.options.map((words, index) =>
      Object.assign(write(make(group, "button"), words), { onclick: () => set(index) }),
    );
    group.onkeydown = (event) => step(event, buttons);
    return ({ value }) =>
      changed(group, value) &&
      buttons.forEach((button, index) => {
        button.setAttribute("aria-pressed", index === value);
        button.tabIndex = index === value ? 0 : -1;
      });
  },
  menu(box, spec, set) {
    const select = make(box, "select");
    spec.options.forEach((words) => write(make(select, "option"), words));
    select.onchange = () => set(select.selectedIndex);
    return ({ value }, idle) => idle && (select.selectedIndex = value);
  },
};

function buildControls(parent, view, relay) {
  const updates = {};
  for (const [name, spec] of Object.entries(view.controls)) {
    const box = make(parent, spec.kind === "choice" ? "div" : "label", `rk-control rk-${spec.kind}`, { "data-name": name });
    write(make(box, "span"), spec.label);
    updates[name] = CONTROLS[spec.kind](box, spec, (value) => relay.push({ kind: "set", name, value }));
  }
  const row = make(parent, "div", "rk-buttons");
  for (const [name, words] of Object.entries(view.buttons)) {
    const button = write(make(row, "button", "", { "data-name": name }), words);
    button.onclick = () => relay.push({ kind: "button", name });
  }
  return updates;
}

// Many points, or many targets, are one stop for the Tab key. Other keys move among them.
function shareTabStop(parent, relay) {
  const all = (kind) => [...parent.querySelectorAll(`.rk-${kind}`)];
  const stops = {};
  function mark() {
    for (const kind of ["handle", "target"]) {
      const nodes = all(kind);
      const stop = stops[kind]?.isConnected ? stops[kind] : nodes.at(kind === "handle" ? -1 : 0);
      for (const node of nodes) node.tabIndex = nodes.length <= FEW || node === stop ? 0 : -1;
    }
    parent.dataset.keys = all("handle").length > FEW ? KEYS : KEYS.split(/(?<=\.)/)[0];
  }
  parent.addEventListener("focusin", ({ target }) => {
    stops[target.matches(".rk-handle") ? "handle" : "target"] = target;
    parent.classList.toggle("rk-keyed", target.matches(".rk-handle:focus-visible"));
    mark();
  });
  parent.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches(".rk-target")) return step(event, all("target"));
    if (!/^[ \d]$/.test(event.key)) return;
    event.preventDefault();
    const left = (node) => node.getBoundingClientRect().left;
    const points = all("handle").sort((a, b) => left(a) - left(b));
    const next = points.indexOf(event.target) + (event.shiftKey ? -1 : 1);
    const point = points.at(event.key === " " ? next % points.length : Math.round((event.key * (points.length - 1)) / 9));
    point.focus();
    relay.push({ kind: "nudge", name: point.dataset.name, x: 0, y: 0 });
  };
  return mark;
}

// Handles are HTML laid over the SVG, so that they keep focus while it is redrawn.
class Panel {
  constructor(parent, relay, onSpots) {
    Object.assign(this, { relay, onSpots, nodes: new Map(), spots: {}, held: null });
    this.box = make(parent, "div", "rk-panel");
    this.svg = make(this.box, "svg", "", { role: "img" });
    this.frame = make(this.svg, "g");
    this.marks = make(this.svg, "g", "rk-marks");
    this.box.onpointerdown = (event) => this.press(event);
    this.box.onpointermove = (event) => this.drag(event);
    this.box.onlostpointercapture = (event) => event.target === this.box && (this.held = null);
  }

  show({ size, frame, marks, label, spots }) {
    if (changed(this.box, size)) {
      [this.width, this.height] = size;
      this.box.style.aspectRatio = size.join(" / ");
      this.svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    }
    draw(this.frame, frame);
    draw(this.marks, marks);
    if (changed(this.svg, label)) this.svg.setAttribute("aria-label", label);
    this.spots = spots;
    for (const [name, node] of this.nodes) {
      if (!(name in spots)) this.nodes.delete(name) && node.remove();
    }
    for (const [name, spot] of Object.entries(spots)) {
      const node = this.nodes.get(name) ?? this.addSpot(name, spot);
      if (!changed(node, [spot, size])) continue;
      const [left, top, width, height] = spot.box.map((v, i) => (100 * v) / (i % 2 ? this.height : this.width));
      node.style.cssText = `left:${left}%;top:${top}%;width:${width}%;height:${height}%`;
      if (spot.label) node.setAttribute("aria-label", spot.label);
      if (spot.pressed != null) node.setAttribute("aria-pressed", spot.pressed);
    }
    if (changed(this.nodes, Object.keys(spots))) this.onSpots();
  }

  addSpot(name, { kind, along }) {
    const node = make(this.box, kind === "target" ? "button" : "div", `rk-spot rk-${kind}`, { "data-name": name });
    if (kind === "target") node.onclick = () => this.relay.push({ kind: "click", name });
    if (kind === "handle") {
      Object.assign(node, { tabIndex: 0, role: "application" });
      node.setAttribute("aria-roledescription", "point that the arrow keys move; Space goes to the next");
      node.dataset.along = along;
      node.onkeydown = (event) => {
        if (!(event.key in ARROWS)) return;
        event.preventDefault();
        const [x, y] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 5 : 1));
        this.relay.push({ kind: "nudge", name, x, y });
      };
    }
    this.nodes.set(name, node);
    return node;
  }

  locate(event) {
    const scale = this.width / this.bounds.width;
    return [(event.clientX - this.bounds.left) * scale, (event.clientY - this.bounds.top) * scale];
  }

  press(event) {
    let name = event.target.dataset?.name;
    const kind = this.spots[name]?.kind;
    if (event.button !== 0 || !["handle", "surface"].includes(kind)) return;
    this.bounds = this.box.getBoundingClientRect();
    const [x, y] = this.locate(event);
    let offset = [0, 0];
    if (kind === "handle") {
      // Where handles overlap, the nearest is meant, not the topmost.
      const distance = (key) => Math.hypot(this.spots[key].box[0] - x, this.spots[key].box[1] - y);
      for (const [key, spot] of Object.entries(this.spots)) {
        if (spot.kind === "handle" && distance(key) < distance(name)) name = key;
      }
      offset = [this.spots[name].box[0] - x, this.spots[name].box[1] - y];
      this.nodes.get(name).focus({ preventScroll: true, focusVisible: false });
    }
    event.preventDefault();
    this.held = { name, offset, pointer: event.pointerId };
    this.box.setPointerCapture(event.pointerId);
    this.relay.push(kind === "handle" ? { kind: "nudge", name, x: 0, y: 0 } : { kind: "press", name, x, y });
  }

  drag(event) {
    if (this.held?.pointer !== event.pointerId) return;
    const { name, offset } = this.held;
    const [x, y] = this.locate(event);
    this.relay.push({ kind: "drag", name, x: x + offset[0], y: y + offset[1] });
  }
}

function showLegend(parent, entries) {
  if (!changed(parent, entries)) return;
  parent.replaceChildren();
  for (const [words, swatch] of entries) {
    const entry = make(parent, "span");
    make(entry, "svg", "", { width: 24, height: 16, "aria-hidden": true }).innerHTML = swatch;
    entry.append(words);
  }
}

function showReadouts(parent, readouts) {
  while (parent.children.length > readouts.length) parent.lastChild.remove();
  readouts.forEach(([label, text, tone], index) => {
    const box = parent.children[index] ?? make(parent, "div");
    write(box.children[0] ?? make(box, "div", "rk-axis"), label);
    const value = write(box.children[1] ?? make(box, "div"), text);
    if (changed(value, tone)) value.className = `rk-value rk-${tone}`;
  });
}

// Tells Python how much room the window leaves for the panels, and Python draws them to fit.
function fitToWindow(root, relay, room) {
  const [header, columns, reading] = [".rk-header", ".rk-columns", ".rk-reading"].map((part) => root.querySelector(part));
  let [pressed, span] = [false, 0];
  function fit() {
    const width = Math.floor(columns.getBoundingClientRect().width);
    if (!width || pressed) return;
    const page = root.closest(".jp-WindowedPanel-outer");
    if (page) watcher.observe(page);
    root.closest(".jp-OutputArea-child")?.classList.add("rk-output");
    // The words keep the most room that they have needed, so that the picture holds still.
    if (span !== root.clientWidth) reading.style.minHeight = "";
    span = root.clientWidth;
    const beside = reading.offsetLeft > columns.offsetLeft;
    if (!beside) reading.style.minHeight = `${reading.offsetHeight}px`;
    const taken = columns.offsetTop + (beside ? 0 : reading.offsetHeight) + 16;
    // Elsewhere than in JupyterLab an output may sit in a frame that is as tall as itself.
    const left = (page?.clientHeight ?? screen.availHeight - 260) - taken;
    const height = Math.min(Math.max(left, Math.min(ROOMY, left + header.offsetHeight)), 600);
    if (room[0] === width && room[1] === height) return;
    room = [width, height];
    relay.push({ kind: "room", name: "", value: width, height });
  }
  const watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  [root, reading].forEach((node) => watcher.observe(node));
  // Nothing may move under the pointer during a drag.
  columns.addEventListener("gotpointercapture", () => (pressed = true));
  columns.addEventListener("lostpointercapture", () => ((pressed = false), fit()));
  return watcher;
}

async function render({ model, el, host }) {
  const id = model.get("_line_id");
  const line = await host.getModel(`anywidget:${id}`);
  const first = JSON.parse(line.get("view"));
  write(make(el, "style"), `.rk-saved-${id} { display: none; }`);
  const root = make(make(el, "div", "rk-holder"), "div", "rk-applet", { role: "group", "aria-label": first.heading });
  // JupyterLab would take arrows to change cell and Enter to edit it. It keeps Esc and Shift+Enter.
  root.onkeydown = (event) => {
    const forLab = event.ctrlKey || event.metaKey || event.altKey || event.key === "Escape";
    if (!forLab && !(event.shiftKey && event.key === "Enter")) event.stopPropagation();
  };
  const relay = new Relay(line, () => write(sentence, WAITING));
  const header = make(root, "div", "rk-header");
  write(make(header, "span", "rk-heading"), first.heading);
  write(make(header, "span"), ` ${first.instruction} `);
  const note = make(header, "em");
  const controls = buildControls(make(root, "div", "rk-controls"), first, relay);
  const columns = make(root, "div", "rk-columns");
  const reading = make(root, "div", "rk-reading");
  const legend = make(reading, "div", "rk-legend");
  const readouts = make(reading, "div", "rk-readouts");
  const sentence = make(reading, "div", "rk-sentence", { role: "status" });
  const markTabStop = shareTabStop(columns, relay);
  let panels = [];

  function show() {
    const view = JSON.parse(line.get("view"));
    // Python starts on the next picture while this one is being shown.
    if (view.answered === relay.sent) relay.flush();
    for (const [name, spec] of Object.entries(view.controls)) controls[name](spec, !relay.sent);
    if (changed(columns, view.columns.map((column) => column.length))) {
      columns.replaceChildren();
      panels = view.columns.flatMap((column) => {
        const holder = make(columns, "div");
        return column.map(() => new Panel(holder, relay, markTabStop));
      });
    }
    view.columns.forEach(([{ size }], index) => {
      const [holder, share] = [columns.children[index], `min(${size[0]}px, ${(100 * size[0]) / view.room[0]}%)`];
      if (changed(holder, share)) holder.style.width = share;
    });
    view.columns.flat().forEach((panel, index) => panels[index].show(panel));
    write(note, view.note);
    showLegend(legend, view.legend);
    showReadouts(readouts, view.readouts);
    write(sentence, view.sentence).classList.toggle("rk-warning", view.warning);
  }

  line.on("change:view", show);
  show();
  const watcher = fitToWindow(root, relay, first.room);
  return () => {
    watcher.disconnect();
    clearTimeout(relay.timer);
    line.off("change:view", show);
  };
}

export default { render };
