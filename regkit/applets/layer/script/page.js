// Small changes to the page.
const shown = new WeakMap();

function make(parent, tag, className = "", attributes = {}) {
  const node = ["svg", "g"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (className) node.setAttribute("class", className);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return parent.appendChild(node);
}

// Most of a picture is the same as in the last one, and is left alone.
function changed(node, value) {
  const key = typeof value === "string" ? value : JSON.stringify(value);
  if (shown.get(node) === key) return false;
  shown.set(node, key);
  return true;
}

// Lays out again only what differs: words are slow to set, and most of them stay put.
function patch(node, fresh) {
  if (node.childNodes.length !== fresh.childNodes.length) return node.replaceChildren(...fresh.childNodes);
  const olds = [...node.childNodes];
  [...fresh.childNodes].forEach((part, index) => {
    const old = olds[index];
    if (old.isEqualNode(part)) return;
    const kind = (one) => `${one.nodeName} ${one.getAttributeNames?.()}`;
    if (!part.attributes || kind(old) !== kind(part)) return old.replaceWith(part);
    for (const { name, value } of part.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    patch(old, part);
  });
}

function draw(group, markup) {
  if (changed(group, markup)) patch(group, Object.assign(group.cloneNode(), { innerHTML: markup }));
}

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
  return node;
}
