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
