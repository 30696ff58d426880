// Shows the picture that Python drew, and relays input. No statistics happen here.
// The files of this folder are joined into one module.
const WAITING = "Waiting for Python. If the kernel was restarted, run this cell again.";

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
