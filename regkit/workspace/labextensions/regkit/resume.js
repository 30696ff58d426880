// Tells the kernel what is on screen before a cell runs, and reopens a notebook where work stopped.
import { isOurs, library, python } from "./lab.js";

const { INotebookTracker, NotebookActions } = await library("@jupyterlab/notebook");

const fileName = (panel) => panel.context.localPath.split("/").pop();
const codeCells = (panel) => [...panel.model.cells].filter((cell) => cell.type === "code");
// A kernel that lacks regkit runs its cells as it always did.
const ask = (...call) => python(...call).catch(console.warn);

function sendCells(panel) {
  const sources = codeCells(panel).map((cell) => [cell.id, cell.sharedModel.source]);
  ask(panel, "regkit.workspace.resume.follow", fileName(panel), sources);
}

/** An applet that the kernel brought back takes the place of its still picture. */
function showApplets(panel, cell) {
  const outputs = cell.model.outputs?.toJSON() ?? [];
  const ids = outputs.flatMap((output) => output.metadata?.regkit?.applets ?? []);
  for (const own of panel.content.widgets.filter(({ model }) => ids.includes(model.id))) {
    const module = '__import__("importlib").import_module("regkit.workspace.resume")';
    const code = `${module}.show_applets(${JSON.stringify(own.model.id)})`;
    const { kernel } = panel.sessionContext.session;
    own.outputArea.future = kernel.requestExecute({ code, silent: true }, false);
    own.model.trusted = true;
  }
}

async function reopen(panel) {
  await panel.context.ready;
  if (!isOurs(panel) || !codeCells(panel).length) return;
  const notebook = panel.content;
  const id = await ask(panel, "regkit.workspace.place.last_cell", fileName(panel));
  // A link, or the learner, may have chosen another place while the kernel started.
  if (id && notebook.activeCellIndex === 0 && !notebook.outerNode.scrollTop) {
    notebook.setFragment(`#cell-id=${id}`);
  }
  ask(panel, "regkit.workspace.resume.warm_up");
}

export default {
  id: "regkit:resume",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, tracker) {
    tracker.forEach(reopen);
    tracker.widgetAdded.connect((_, panel) => reopen(panel));
    // Run All schedules all its cells at once, and one copy serves them.
    const told = new Set();
    NotebookActions.executionScheduled.connect((_, { notebook }) => {
      if (!isOurs(notebook.parent) || told.has(notebook)) return;
      told.add(notebook);
      queueMicrotask(() => told.delete(notebook));
      sendCells(notebook.parent);
    });
    NotebookActions.executed.connect((_, { notebook, cell }) => showApplets(notebook.parent, cell));
  },
};
