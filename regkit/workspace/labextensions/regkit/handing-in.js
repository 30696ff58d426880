// The Hand in and Feedback buttons, and saving before any other route can hand in a notebook.
// regkit/assignment/buttons.py does the work and words the result.
import { library, python } from "./lab.js";

const { Dialog, ToolbarButton, showDialog } = await library("@jupyterlab/apputils");
const { PathExt } = await library("@jupyterlab/coreutils");
const { IDocumentManager } = await library("@jupyterlab/docmanager");
const { INotebookTracker } = await library("@jupyterlab/notebook");
const { Widget } = await library("@lumino/widgets");

const assignmentOf = (widget) => widget?.context?.model?.getMetadata?.("regkit")?.assignment;

/** Show some text. True if the learner chose `action` and not Close. */
async function tell(title, text, action) {
  const body = new Widget();
  body.addClass("rk-receipt");
  body.node.textContent = text;
  const buttons = [Dialog.cancelButton({ label: "Close" })];
  if (action) buttons.push(Dialog.okButton({ label: action }));
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}

/** JupyterLab takes the first of two saves at once, such as an autosave, for another program's. */
function saveInTurn(context) {
  if (Object.hasOwn(context, "save")) return;
  const now = context.save.bind(context);
  let last = Promise.resolve();
  context.save = () => (last = last.then(now, now));
}

/** Save, and fail unless the file then holds what is on screen. */
async function save(app, context) {
  const sources = ({ cells }) => JSON.stringify(cells.map((cell) => [cell.source].flat().join("")));
  const shown = context.model.cells && sources(context.model.toJSON());
  try {
    saveInTurn(context);
    await context.save();
    if (shown && shown !== sources((await app.serviceManager.contents.get(context.path)).content)) {
      throw new Error("the file differs from what was on screen");
    }
  } catch (error) {
    throw new Error(`${context.path} could not be saved (${error.message}). Save it, and try again.`);
  }
}

/** Call buttons.py in a kernel of its own: the notebook's may be busy, dead or in another folder. */
async function press(app, panel, waiting, name, ...values) {
  const wait = new Dialog({ title: "Please wait", body: waiting, buttons: [], hasClose: false });
  wait.launch();
  let session;
  try {
    session = await app.serviceManager.sessions.startNew({
      path: PathExt.join(PathExt.dirname(panel.context.path), `${name}-${Date.now()}`),
      name,
      type: "console",
      kernel: { name: panel.sessionContext.session?.kernel?.name ?? panel.model.defaultKernelName },
    });
    await session.kernel.info;
    return await python({ sessionContext: { session } }, `regkit.assignment.buttons.${name}`, ...values);
  } finally {
    // Not dispose: a dialog that waits behind this one would then block all later ones.
    wait.reject();
    session?.shutdown();
  }
}

const beside = (panel, file) => PathExt.join(PathExt.dirname(panel.context.path), file);

async function handIn(app, panel, anyway = false) {
  await save(app, panel.context);
  const waiting = anyway ? "Handing in…" : "Running your notebook afresh, as the grader will…";
  const file = PathExt.basename(panel.context.path);
  const reply = await press(app, panel, waiting, "press_hand_in", file, anyway);
  const action = (reply.anyway && "Hand in anyway") || (reply.download && "Download the file");
  if (!(await tell(reply.title, reply.text, action))) return;
  if (reply.anyway) return handIn(app, panel, true);
  const href = await app.serviceManager.contents.getDownloadUrl(beside(panel, reply.download));
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

async function openPage(app, path) {
  const page = await app.commands.execute("docmanager:open", { path, factory: "HTML Viewer" });
  // It may be open already, and older than the file.
  if (page.context.isReady) await page.context.revert();
}

async function feedback(app, panel) {
  const reply = await press(app, panel, "Looking for your feedback…", "press_feedback");
  await (reply.open ? openPage(app, beside(panel, reply.open)) : tell(reply.title, reply.text));
}

function addButtons(app, panel) {
  let pressed = false;
  const once = (job, failure) => async () => {
    if (pressed) return;
    pressed = true;
    await job(app, panel).catch((error) => tell(failure, error.message));
    pressed = false;
  };
  const jobs = {
    "Hand in": once(handIn, "Nothing was handed in"),
    Feedback: once(feedback, "The feedback could not be opened"),
  };
  const closing = panel.content.widgets.find((cell) => cell.model.id === "handing-in");
  const row = Object.assign(document.createElement("div"), { className: "rk-handing-in" });
  row.dataset.lmSuppressShortcuts = "true";
  // First in the toolbar: a small window hides its last items.
  Object.entries(jobs).forEach(([label, onClick], place) => {
    panel.toolbar.insertItem(place, label, new ToolbarButton({ label, onClick, className: "rk-tool" }));
    const button = Object.assign(document.createElement("button"), { className: "rk-button" });
    row.append(Object.assign(button, { textContent: label, onclick: onClick }));
  });
  closing?.ready.then(() => closing.node.append(row));
}

/** nbgrader's Assignment List knows nothing of open notebooks, and opens no feedback. */
function guardAssignmentList(app, documents) {
  const nameIn = (row, part = "name") => row.querySelector(`.item_${part}`).textContent.trim();
  let passing = false;

  async function submit(button, row) {
    const name = nameIn(row);
    const folders = [name, `${nameIn(row, "course")}/${name}`];
    for (const widget of [...app.shell.widgets("main")]) {
      const context = documents.contextForWidget(widget);
      const inside = folders.some((folder) => context?.path.startsWith(`${folder}/`));
      if (inside && (context.model.dirty || context.model.cells)) await save(app, context);
      const sent = folders.some((folder) => context?.path === `${folder}/${name}.ipynb`);
      if (sent || assignmentOf(widget) !== name) continue;
      const text = `You have ${context.path} open, but this list submits ${name}/${name}.ipynb. To hand in the one that is open, press Hand in above it.`;
      if (!(await tell("Nothing was handed in", text, "Submit anyway"))) return;
    }
    passing = true;
    button.click();
    passing = false;
  }

  function openWhenFetched(button, row) {
    const [name, list] = [nameIn(row), row.parentElement];
    const watcher = new MutationObserver(() => {
      if (button.isConnected) return;
      watcher.disconnect();
      const renewed = [...list.querySelectorAll(":scope > .list_item")].find((x) => nameIn(x) === name);
      [...(renewed?.querySelectorAll(".nested_list_item a") ?? [])].at(-1)?.click();
    });
    watcher.observe(list, { childList: true, subtree: true });
  }

  const clicked = (event) => {
    const lists = "#fetched_assignments_list, #submitted_assignments_list";
    const button = event.target.closest?.(`:is(${lists}) > .list_item > div > span > button`);
    if (!button || passing) return;
    const row = button.closest(".list_item");
    if (row.parentElement.id.startsWith("submitted")) return openWhenFetched(button, row);
    event.stopPropagation();
    submit(button, row).catch((error) => tell("Nothing was handed in", error.message));
  };
  document.addEventListener("click", clicked, true);

  // Its "view feedback" only shows the page's folder in the file browser.
  app.commands.commandExecuted.connect(async (_, { id, args }) => {
    if (id !== "filebrowser:go-to-path" || !/\/feedback\/\d{4}-[^/]+$/.test(args.path)) return;
    const { content } = await app.serviceManager.contents.get(args.path);
    for (const { path } of content) if (path.endsWith(".html")) await openPage(app, path);
  });
}

export default {
  id: "regkit:handing-in",
  autoStart: true,
  requires: [INotebookTracker, IDocumentManager],
  activate(app, notebooks, documents) {
    notebooks.widgetAdded.connect(async (_, panel) => {
      await panel.context.ready;
      if (!assignmentOf(panel)) return;
      saveInTurn(panel.context);
      addButtons(app, panel);
    });
    guardAssignmentList(app, documents);
    // The learner may be on the way to a terminal, to run `regkit submit`.
    const saveAll = () =>
      notebooks.forEach((panel) => {
        // JupyterLab itself reports a save that fails.
        if (assignmentOf(panel) && panel.model.dirty) panel.context.save().catch(() => {});
      });
    app.shell.currentChanged?.connect(saveAll);
    window.addEventListener("blur", saveAll);
  },
};
