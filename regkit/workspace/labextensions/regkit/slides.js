// Fits a deck of slides to the window, and starts its applets when it is presented.
import { library } from "./lab.js";

const { INotebookTracker, NotebookActions } = await library("@jupyterlab/notebook");

function fit() {
  document.body.style.setProperty("--rk-scale", Math.min(innerWidth / 1280, innerHeight / 720));
}

async function prepare(panel) {
  await panel.context.ready;
  if (!panel.model.getMetadata("regkit")?.slides) return;
  panel.addClass("rk-deck");
  // JupyterLab would otherwise leave out the cells that it believes to be far down the page.
  panel.content.notebookConfig = { ...panel.content.notebookConfig, windowingMode: "none" };
  let started;
  // jupyterlab-slideshow gives the panel this class while it presents.
  new MutationObserver(async () => {
    if (!panel.hasClass("jp-Deck")) return;
    await panel.sessionContext.ready;
    const kernel = panel.sessionContext.session?.kernel;
    if (!kernel || started === kernel) return;
    started = kernel;
    kernel.statusChanged.connect((_, status) => status.endsWith("restarting") && (started = null));
    const cells = panel.content.widgets.filter(({ model }) => model.id.startsWith("applet-"));
    NotebookActions.runCells(panel.content, cells, panel.sessionContext);
  }).observe(panel.node, { attributeFilter: ["class"] });
}

export default {
  id: "regkit:slides",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, tracker) {
    const href = new URL("slides.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    // A presenter's clicker sends these keys. Unlike the arrows, no applet takes them.
    for (const [key, command] of [["PageDown", "deck:forward"], ["PageUp", "deck:back"]]) {
      addEventListener("keydown", (event) => {
        if (event.key !== key || !document.querySelector(".jp-Deck.rk-deck")) return;
        event.preventDefault();
        event.stopPropagation();
        app.commands.execute(command);
      }, true);
    }
    addEventListener("resize", fit);
    fit();
    tracker.forEach(prepare);
    tracker.widgetAdded.connect((_, panel) => prepare(panel));
  },
};
