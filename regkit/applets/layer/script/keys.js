// Moving the focus by keyboard.
const FEW = 3; // With more points or targets than this, they share one stop for the Tab key.
const KEYS = "Arrow keys move this point. Space goes to the next point, and 0 to 9 jump along them.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// An arrow key, Home or End moves the focus along these buttons.
function step(event, buttons) {
  const [x, y] = ARROWS[event.key] ?? [];
  const place = { Home: 0, End: -1 }[event.key] ?? buttons.indexOf(event.target) + x + y;
  if (Number.isNaN(place)) return;
  event.preventDefault();
  buttons.at(place % buttons.length).focus();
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
