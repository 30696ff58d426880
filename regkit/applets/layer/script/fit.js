const ROOMY = 300; // pixels of picture; to give it these, the heading may scroll out of view

// Tells Python how much room the window leaves for the panels, and Python draws them to fit.
function fitToWindow(root, relay, room) {
  const [header, columns, reading] = [".rk-header", ".rk-columns", ".rk-reading"].map((part) => root.querySelector(part));
  let [pressed, span] = [false, 0];
  function fit() {
    const width = Math.floor(columns.getBoundingClientRect().width / (root.currentCSSZoom ?? 1));
    if (!width || pressed) return;
    const page = root.closest(".jp-Deck.rk-deck .jp-Cell-outputWrapper, .jp-WindowedPanel-outer");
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
