// Ranks the sections that autograder/site/search.py lists, and shows a passage from each.
const FORMULA = /\\\(.*?\\\)/g;
const SHOWN = 50;
const plain = (text) =>
  text.replace(FORMULA, " ").normalize("NFD").toLowerCase().replace(/['’]s\b|\p{M}/gu, "");
const count = (pattern, text) => text.match(pattern)?.length ?? 0;
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

const query = new URLSearchParams(location.search).get("q") ?? "";
// A word matches with any ending, so that "residuals" finds "residual".
const stems = (plain(query).match(/[\p{L}\p{N}]+/gu) ?? []).map(
  (word) => word.replace(/(?<=.{4})(ities|ity|ies|ing|ed|es|s|y)$/, "") + (word.length > 2 ? "\\p{L}*" : "(?!\\p{L})"),
);
const pattern = (source) => new RegExp(`(?<![\\p{L}\\p{N}])${source}`, "gu");
const words = stems.map(pattern);
const phrase = pattern(stems.join("[^\\p{L}\\p{N}]+"));

// The whole phrase counts for more than its words, and most where it is in bold, as a definition is.
function weight(text) {
  const bold = text.match(/\x02.*?\x03/g)?.join(" | ") ?? "";
  const fewest = Math.min(...words.map((word) => count(word, text)));
  return fewest / 4 + count(phrase, text) + 4 * Math.min(count(phrase, bold), 1);
}

function score({ address, page, title, text }) {
  const body = plain(text.join(" | "));
  if (!words.every((word) => count(word, `${plain(title)} ${body}`))) return 0;
  const named = count(phrase, plain(title)) + (plain(title) === plain(query.trim()) ? 4 : 0);
  // The opening of a page says what the whole page is about.
  const opening = page === title && count(phrase, body) ? 1 : 0;
  const mentions = weight(body) / (0.75 + body.length / 16000);
  const found = 0.1 + Math.log1p(mentions) + named + opening + count(phrase, plain(page)) / 2;
  return address.startsWith("chapters/") ? 1.5 * found : found;
}

function snippet({ text }) {
  const best = text.reduce((a, b) => (weight(plain(b)) > weight(plain(a)) ? b : a), text[0] ?? "");
  // A formula counts as one word, so it is never cut.
  const parts = best.replace(/[\x02\x03]/g, "").match(/(?:\\\(.*?\\\)|\S)+/g) ?? [];
  const matches = (part) => words.some((word) => count(word, plain(part)));
  const from = Math.max(parts.findIndex(matches) - 15, 0);
  const shown = parts.slice(from, from + 45).flatMap((x) => [matches(x) ? element("mark", {}, x) : x, " "]);
  return element("p", {}, from ? "… " : "", ...shown, parts.length > from + 45 ? "…" : "");
}

if (words.length) {
  const found = SECTIONS.map((section) => ({ ...section, score: score(section) }))
    .filter((section) => section.score)
    .sort((a, b) => b.score - a.score);
  for (const section of found.slice(0, SHOWN)) {
    const { address, page, title } = section;
    const link = element("a", { href: address }, page === title ? page : `${page} › ${title}`);
    document.getElementById("search-results").append(element("li", {}, link, snippet(section)));
  }
  document.getElementById("search-count").textContent = found.length
    ? `Sections found: ${found.length}.${found.length > SHOWN ? ` These are the best ${SHOWN}.` : ""}`
    : "No section has all of these words. Check the spelling, or try fewer words.";
  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
}
