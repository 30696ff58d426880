// Works an applet from inside the page, for the tests and the benchmark.
window.driver = {
  picture: (root) => [...root.querySelectorAll(".rk-marks")].map((g) => g.innerHTML).join(""),

  // What keeps an applet from being seen at one glance. Only its heading may scroll out of view.
  misfits(root) {
    const box = (node) => node.getBoundingClientRect();
    const [whole, page] = [box(root), root.closest(".jp-WindowedPanel-outer")];
    const parts = [...root.querySelectorAll(".rk-control, button, .rk-panel, .rk-reading div")].map(box);
    const panels = [...root.querySelectorAll(".rk-panel > svg")];
    const faults = {
      "too tall": whole.bottom - box(root.querySelector(".rk-controls")).top > page.clientHeight,
      "cut off": whole.right > box(page).right || parts.some((part) => part.right > whole.right || part.bottom > whole.bottom),
      "text is scaled": panels.some((svg) => Math.abs(box(svg).width / svg.viewBox.baseVal.width - 1) > 0.02),
      "picture is tiny": box(root.querySelector(".rk-columns")).height < 240,
    };
    return Object.keys(faults).filter((fault) => faults[fault]).map((fault) => `${root.ariaLabel}: ${fault}`);
  },

  // Resolves when something that `selector` matches is given new content.
  redrawn(root, selector) {
    return new Promise((resolve, reject) => {
      const watcher = new MutationObserver((changes) => {
        const added = changes.flatMap((change) => [...change.addedNodes]);
        const nodes = [...changes.map((change) => change.target), ...added];
        const holds = (node) => node.querySelector?.(selector);
        if (!nodes.some((node) => node.closest?.(selector)) && !added.some(holds)) return;
        watcher.disconnect();
        clearTimeout(timer);
        resolve();
      });
      const timer = setTimeout(() => reject(new Error("The picture did not change.")), 30000);
      watcher.observe(root, { subtree: true, childList: true, attributeFilter: ["src", "d"] });
    });
  },

  // The applet's main input, as a function of how many times it has been worked.
  input(root) {
    const slider = root.querySelector('[type="range"]');
    const handle = [...root.querySelectorAll(".rk-handle")].at(-1);
    if (slider) {
      const last = Number(slider.max);
      const stride = Math.max(1, Math.round(last / 23));
      return () => {
        slider.value = (slider.valueAsNumber + stride) % (last + 1);
        slider.dispatchEvent(new Event("input"));
      };
    }
    if (handle) {
      const keys = handle.dataset.along === "x" ? ["ArrowLeft", "ArrowRight"] : ["ArrowDown", "ArrowUp"];
      return (turn) => handle.dispatchEvent(new KeyboardEvent("keydown", { key: keys[turn % 2], shiftKey: true }));
    }
    const next = '[type="checkbox"], .rk-options [aria-pressed="false"]';
    const target = '.rk-target:not([aria-pressed="true"])';
    const kinds = [next, target, ".rk-buttons button"];
    return () => kinds.map((kind) => root.querySelector(kind)).find(Boolean).click();
  },

  // Milliseconds from each input until the new picture is in the page and laid out.
  async time(root, input, selector, turns) {
    const times = [];
    for (let turn = 0; turn < turns; turn++) {
      const done = this.redrawn(root, selector);
      const start = performance.now();
      input(turn);
      await done;
      await root.querySelector("img")?.decode();
      root.querySelector(selector).getBoundingClientRect();
      times.push(performance.now() - start);
      await new Promise((resolve) => setTimeout(resolve, 40));
    }
    return times;
  },
};
