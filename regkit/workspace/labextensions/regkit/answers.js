// Options to click, boxes to type in, and predictions shown again. The build marks these cells in
// their metadata. Every answer is kept in its cell's text, as if it had been typed there.
import { isOurs, library } from "./lab.js";

const { INotebookTracker, NotebookActions } = await library("@jupyterlab/notebook");

const text = (cell) => cell.model.sharedModel.getSource();
const withId = (panel, id) => panel.content.widgets.find((cell) => cell.model?.id === id);
const element = (tag, className, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });

function offerOptions(panel, prompt) {
  const name = prompt.model.id.replace(/-prompt$/, "");
  // Looked up each time: moving a cell makes its widget anew.
  const answer = () => withId(panel, `${name}-answer`);
  const { options, several } = answer()?.model.getMetadata("regkit") ?? {};
  if (!options) return;
  // Only dots or letters are ever replaced. After the learner's own code, a line is added.
  const letters = String.raw`(?:\.\.\.|set\(\)|[{[(]?(?: *["'][a-zA-Z]*["'] *,?)+ *[}\])]?)`;
  const stored = new RegExp(String.raw`^${name} *= *${letters}(?= *(#.*)?$)`, "m");
  const setting = new RegExp(String.raw`^[ \t]*${name} *=(?!=).*`, "gm");
  const lastLine = () => [...text(answer()).matchAll(setting)].at(-1);
  const chosen = () => {
    const quoted = lastLine()?.[0].match(stored)?.[0].match(/["'][a-z]*["']/gi) ?? [];
    return [...options].filter((letter) => quoted.join().toLowerCase().includes(letter));
  };
  const store = (value) => {
    const [source, last, line] = [text(answer()), lastLine(), `${name} = ${value}`];
    const old = last?.[0].match(stored)?.[0];
    const end = source.search(/\s*(^rk\.check\(|$(?![^]))/m);
    const [from, to, put] = old ? [last.index, last.index + old.length, line] : [end, end, `\n${line}`];
    answer().model.sharedModel.updateSource(from, to, put);
  };
  // In an assignment, the cell that has the question's name records the answer.
  const cells = () => [answer(), withId(panel, name)].filter(Boolean);
  const run = () => NotebookActions.runCells(panel.content, cells(), panel.sessionContext);
  const pick = (letter) => {
    if (!several) return store(`"${letter}"`), run();
    const now = [...options].filter((x) => chosen().includes(x) !== (x === letter));
    store(now.length ? `{${now.map((x) => `"${x}"`).join(", ")}}` : "...");
    // The verdict was on other letters.
    cells().forEach((cell) => cell.model.clearExecution());
  };
  const show = () => {
    if (!prompt.model || !answer()) return;
    for (const item of prompt.node.querySelectorAll(".jp-RenderedMarkdown li")) {
      const letter = item.textContent.match(/^\s*\(([a-z])\) /)?.[1];
      if (!options.includes(letter ?? "?")) continue;
      item.setAttribute("role", several ? "checkbox" : "radio");
      item.setAttribute("aria-checked", chosen().includes(letter));
      item.tabIndex = 0;
      item.onclick = () => pick(letter);
      item.ondblclick = (event) => event.stopPropagation();
      item.onkeydown = (event) => {
        if (event.key === " ") event.preventDefault(), event.stopPropagation(), pick(letter);
      };
      const list = item.parentElement;
      if (list.classList.contains("rk-options")) continue;
      list.classList.add("rk-options");
      list.setAttribute("role", several ? "group" : "radiogroup");
      if (!several) continue;
      const done = element("button", "rk-button", withId(panel, name) ? "Record" : "Check");
      done.onclick = () => (chosen().length || !lastLine()?.[0].match(stored) || store("set()"), run());
      done.dataset.lmSuppressShortcuts = "true";
      list.after(done);
    }
  };
  new MutationObserver(show).observe(prompt.node, { childList: true, subtree: true });
  return show;
}

function offerTyping(panel, cell) {
  const blank = cell.model.getMetadata("regkit")?.blank;
  const edit = (event) => {
    if (event.shiftKey || event.target.closest("a, summary, button")) return;
    // The first click of two has already put the editor where the text was.
    if (!event.target.closest(".jp-RenderedMarkdown, .jp-InputArea-editor")) return;
    // JupyterLab's own double-click stays in command mode, where letters add and delete cells.
    panel.content.activeCellIndex = panel.content.widgets.indexOf(cell);
    panel.content.mode = "edit";
    cell.editor.focus();
    if (text(cell) !== blank) return;
    cell.editor.setSelection({ start: { line: 0, column: 0 }, end: { line: 0, column: blank.length } });
  };
  cell.node.addEventListener("dblclick", edit);
  if (!blank) return;
  cell.addClass("rk-written");
  cell.node.addEventListener("click", edit);
}

function showPrediction(panel, applet, id) {
  const echo = element("p", "rk-prediction");
  applet.ready.then(() => applet.node.append(echo));
  const show = () => {
    const cell = withId(panel, id);
    const words = cell ? text(cell).replace(cell.model.getMetadata("regkit").blank, "").trim() : "";
    echo.hidden = !(words && applet.model?.outputs.length);
    echo.replaceChildren(element("b", "", "You predicted: "), words, element("div", "", "Try it. Were you right?"));
  };
  return show;
}

function watch(panel) {
  const shows = new Map();
  const update = () => {
    const { widgets } = panel.content;
    for (const cell of shows.keys()) if (cell.isDisposed) shows.delete(cell);
    for (const cell of widgets.filter((each) => !shows.has(each))) {
      const { id, type } = cell.model;
      const guess = widgets.find((each) => each.model.getMetadata("regkit")?.predicts === id);
      if (type === "markdown") offerTyping(panel, cell);
      if (type === "code") shows.set(cell, guess && showPrediction(panel, cell, guess.model.id));
      else shows.set(cell, id.endsWith("-prompt") && offerOptions(panel, cell));
    }
    shows.forEach((show) => show && show());
  };
  let timer;
  panel.model.contentChanged.connect(() => {
    clearTimeout(timer);
    timer = setTimeout(() => panel.isDisposed || update(), 30);
  });
  update();
}

export default {
  id: "regkit:answers",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, notebooks) {
    const href = new URL("answers.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    notebooks.widgetAdded.connect(async (_, panel) => {
      await panel.context.ready;
      if (isOurs(panel)) watch(panel);
    });
  },
};
