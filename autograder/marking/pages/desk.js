// Shows the pages that the desk sends, and relays keys and forms to it. It works out no mark.
"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const dialog = one("dialog");
let busy = false, fading, asked = 0;

function say(text, kind = "") {
  const said = one("#said");
  clearTimeout(fading);
  Object.assign(said, { textContent: text, className: kind });
  // Shown anew, so that it is above an open dialog.
  said.togglePopover(false);
  said.togglePopover(Boolean(text));
  if (!kind) fading = setTimeout(() => said.togglePopover(false), 4000);
}

function request(url, body) {
  const headers = { "X-XSRFToken": one("#page").dataset.xsrf };
  return fetch(url, { method: body ? "POST" : "GET", body, headers, signal: AbortSignal.timeout(60000) });
}

// Tries until the desk answers. The desk knows a change that is sent twice.
async function insist(url, body) {
  for (;;) {
    let cause = "No connection to the desk.";
    try {
      const reply = await request(url, body), text = await reply.text();
      if (reply.status < 502) return { ok: reply.ok, status: reply.status, url: reply.url, text };
      if (reply.headers.get("Content-Type")?.startsWith("text/plain")) cause = text;
    } catch {}
    say(`${cause} Your work is kept here, and we keep trying.`, "problem");
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

// No key or click counts until the page that it is meant for is there.
async function alone(work) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try { await work(); } finally { document.body.ariaBusy = busy = false; }
}

async function show(url, ...message) {
  const reply = await insist(url);
  if (reply.ok) swap(reply.url, reply.text, ...message);
  else say(reply.text, "problem");
}

function swap(url, html, message = "", kind = "") {
  const page = new DOMParser().parseFromString(html, "text/html"), open = one("#prompt")?.open;
  one("#page").replaceWith(page.querySelector("#page"));
  document.title = page.title;
  if (open && one("#prompt")) one("#prompt").open = true;
  if (url !== location.href) {
    history.pushState(null, "", url);
    scrollTo(0, 0);
  }
  dialog.close();
  say(message, kind);
  arrive();
}

async function send(url, form) {
  const body = new URLSearchParams(form ? new FormData(form) : {}), isMark = form?.id === "marking";
  if (!body.has("nonce")) body.set("nonce", one("#page").dataset.nonce);
  const reply = await insist(url, body);
  if (reply.status === 409) {
    if (isMark) keep({ version: undefined });
    return show(location.href, reply.text, "problem");
  }
  if (!reply.ok) return say(reply.text, "problem");
  if (isMark) localStorage.removeItem(draftKey());
  const done = JSON.parse(reply.text);
  if (done.page) swap(done.go, done.page, done.say);
  else await show(done.go ?? location.href, done.say);
}

async function open(url) {
  const reply = await insist(url);
  if (!reply.ok) return say(reply.text, "problem");
  say("");
  enlarge(reply.text);
  dialog.querySelector(".here")?.scrollIntoView({ block: "center" });
}

function enlarge(html) {
  dialog.innerHTML = html;
  dialog.showModal();
}

// Unsaved work stays in the browser, with the version of the answer that it was done on.
const draftKey = () => `desk ${one("#page").dataset.user} ${one("#marking").elements.answer.value}`;

function keep(changes) {
  const { only, names, ...fields } = Object.fromEntries(new FormData(one("#marking")));
  localStorage.setItem(draftKey(), JSON.stringify({ ...fields, ...changes }));
}

function arrive() {
  for (const box of all("[data-address]")) box.value = new URL(box.dataset.address, location.href);
  for (const place of all("[data-load]")) {
    const fill = async () => {
      const reply = await request(place.dataset.load).catch(() => null);
      if (reply?.ok) place.outerHTML = await reply.text();
      else if (place.isConnected) setTimeout(fill, 2000);
    };
    fill();
  }
  const form = one("#marking"), draft = form && JSON.parse(localStorage.getItem(draftKey()));
  for (const field of draft ? form.elements : []) {
    const value = draft[field.name];
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (value !== undefined) {
      if (field.options && ![...field.options].some((o) => o.value === value)) field.add(new Option("part", value));
      field.value = value;
    }
  }
  if (form) paint();
  if (draft) hold();
}

function paint() {
  for (const line of all(".line")) {
    const tick = Number(line.querySelector("select").value);
    line.querySelector("button").ariaPressed = tick === 1 ? "true" : tick ? "mixed" : "false";
  }
  const unsaved = draftKey() in localStorage, typed = one("textarea").value.split("\n").pop().toLowerCase();
  one("#unsaved").hidden = !unsaved;
  one("#given").hidden = unsaved;
  for (const button of all("[data-comment]")) button.hidden = !button.textContent.toLowerCase().includes(typed);
}

function changed(field) {
  const none = one("#marking").elements.none, lines = all(".line select");
  if (field === none && none.checked) for (const line of lines) line.selectedIndex = 0;
  if (lines.some((line) => line.selectedIndex)) none.checked = false;
  keep();
  paint();
  if (field?.name !== "comment") hold();
}

async function hold() {
  const form = one("#marking"), mine = ++asked;
  if (!form || busy && !(draftKey() in localStorage)) return;
  const reply = await request("./hold", new URLSearchParams(new FormData(form))).catch(() => null);
  const held = reply?.ok ? await reply.json() : { total: "…" };
  if (mine !== asked || !form.isConnected) return;
  one("#total").value = held.total;
  const idle = !dialog.open && !document.activeElement.matches("textarea, input");
  if (held.edition && held.edition !== form.dataset.edition && idle) {
    alone(() => show(location.href, "Somebody has just changed the rubric."));
  }
}

function tick(button, part) {
  const select = button.parentNode.querySelector("select"), full = select.length - 1;
  select.selectedIndex = part ? (select.selectedIndex || full) - 1 : select.selectedIndex === full ? 0 : full;
  changed();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button, img, [data-address], dialog"), data = target?.dataset;
  if (busy) return event.preventDefault();
  if (!target || event.ctrlKey || event.metaKey) return;
  // After a click, Enter must save, and not press that button again.
  if (event.detail && target.matches("#marking button")) target.blur();
  if (target.matches("a[href^='./']")) {
    event.preventDefault();
    alone(() => show(target.href));
  } else if (target.matches("a:not([href^='#'])")) target.target = "_blank";
  else if (target.matches("#page img")) enlarge(`<div class="zoom" data-close>${target.outerHTML}</div>`);
  else if (event.target.closest("[data-close]")) dialog.close();
  else if (data.open) alone(() => open(data.open));
  else if (data.post) alone(() => send(data.post));
  else if (data.address) target.select();
  else if ("line" in data) tick(target, event.shiftKey);
  else if ("all" in data) {
    for (const select of all(".line:not(.deduction) select")) select.selectedIndex = select.length - 1;
    changed();
  } else if ("comment" in data) {
    const box = one("textarea");
    box.value = box.value.replace(/.*$/, () => `${target.textContent}\n`);
    box.focus();
    changed(box);
  } else if ("discard" in data) {
    localStorage.removeItem(draftKey());
    alone(() => show(location.href));
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target, action = form.getAttribute("action");
  event.preventDefault();
  alone(() => form.method === "post" ? send(action, form) : show(`${action}?${new URLSearchParams(new FormData(form))}`));
});

document.addEventListener("input", ({ target }) => target.form?.id === "marking" && changed(target));

document.addEventListener("keydown", (event) => {
  const target = event.target, digit = /^Digit(\d)$/.exec(event.code)?.[1];
  let key = digit ?? event.key.toLowerCase();
  const typing = target.matches("textarea, input:not([type=checkbox])");
  if ((event.ctrlKey || event.metaKey) && key === "z" && !typing) key = "u";
  else if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (busy) return event.key.length === 1 || key === "enter" ? event.preventDefault() : undefined;
  if (dialog.open) return key === "n" && !typing ? dialog.close() : undefined;
  if (key === "escape") return target.blur();
  const ownEnter = event.shiftKey || target.matches("a, button:not([data-line]), summary");
  if (key === "enter" ? ownEnter : typing) return;
  const control = one(`[data-key="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (event.repeat) return;
  if (control.matches("textarea")) control.focus();
  else if ("line" in control.dataset) tick(control, event.shiftKey);
  else control.click();
});

// Closing a dialog gives the focus back to the button that opened it, which would take Enter.
dialog.addEventListener("close", () => one("#marking") && document.activeElement.blur());
addEventListener("popstate", () => location.reload());
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(null, "", address);
setInterval(hold, 10000);
arrive();
