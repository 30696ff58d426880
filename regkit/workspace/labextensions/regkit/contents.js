// Shows the learner's progress at the top of the contents page. The file is not changed.
import { isOurs, library, python } from "./lab.js";

const { INotebookTracker } = await library("@jupyterlab/notebook");

const views = new WeakMap();

async function showProgress(panel) {
  await panel?.context.ready;
  if (!isOurs(panel) || !/(^|\/)contents(-new\d*)?\.ipynb$/.test(panel.context.localPath)) return;
  const { rendermime, widgets } = panel.content;
  const page = await python(panel, "regkit.workspace.contents.progress_page");
  await widgets[0].ready;
  if (!views.has(panel)) views.set(panel, rendermime.createRenderer("text/html"));
  const view = views.get(panel);
  view.node.style.marginLeft = "var(--jp-cell-prompt-width)";
  widgets[0].layout.addWidget(view);
  await view.renderModel({ data: { "text/html": page }, metadata: {}, trusted: true });
}

export default {
  id: "regkit:contents",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, tracker) {
    const refresh = () => showProgress(tracker.currentWidget).catch(console.warn);
    tracker.currentChanged.connect(refresh);
    refresh();
  },
};
