// An .entry is visible if its .text, a descendant entry or an ancestor entry matches the query.
const normalizeText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const getParentEntry = (element) => element.parentElement.closest(".entry");
const entries = new Map([...document.querySelectorAll(".entry")].map((entry) => [entry, ""]));
for (const text of document.querySelectorAll(".text")) {
  const entry = text.closest(".entry");
  entries.set(entry, `${entries.get(entry)} ${normalizeText(text.textContent)}`);
}
const initialOpenStates = new Map([...document.querySelectorAll("details")].map((details) => [details, details.open]));

document.getElementById("search").addEventListener("input", (event) => {
  const words = normalizeText(event.target.value).split(/\s+/).filter(Boolean);
  const matched = new Set();
  for (const [details, open] of initialOpenStates) details.open = open;
  for (const [entry, text] of entries) {
    const matches = words.every((word) => text.includes(word));
    if (matches || matched.has(getParentEntry(entry))) matched.add(entry);
    entry.hidden = !matched.has(entry);
    for (let ancestor = entry.parentElement; matches && words.length && ancestor; ancestor = ancestor.parentElement) {
      ancestor.hidden = false;
      if (ancestor.tagName === "DETAILS") ancestor.open = true;
    }
  }
  document.getElementById("nothing").hidden = matched.size > 0;
});
