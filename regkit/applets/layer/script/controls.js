// Sliders, toggles, choices and buttons.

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
