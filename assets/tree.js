// A collapsible tree. Only expanded branches are in the DOM, so rendering time does not depend on the tree's size.
const MAX_INITIAL_ROWS = 90;
const MAX_MATCHES = 60;
const TEMPLATE = `<input type="search" placeholder="Find a concept" aria-label="Find a concept">
  <div class="tools"><button data-all="open">Expand all</button><button data-all="closed">Collapse all</button>
  <span>not reviewed yet <i class="dot"></i></span></div><ul class="tree"></ul>`;

function createElement(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function getDefaultExpanded(concepts, root) {
  const open = new Set([root]);
  let level = concepts[root].children;
  for (let rowCount = level.length; level.length; ) {
    const nextLevel = level.flatMap((id) => concepts[id].children);
    if ((rowCount += nextLevel.length) > MAX_INITIAL_ROWS) break;
    level.forEach((id) => open.add(id));
    level = nextLevel;
  }
  return open;
}

// Returns the concepts with a name that contains `text`, and all concepts on their paths from the root.
function searchConcepts(concepts, root, text) {
  const parents = new Map([[root, null]]);
  for (const id of parents.keys()) for (const child of concepts[id].children) if (!parents.has(child)) parents.set(child, id);
  const isMatch = (name) => name.toLowerCase().includes(text);
  const matches = [...parents.keys()].filter((id) => concepts[id].names.some(isMatch)).slice(0, MAX_MATCHES);
  const visible = new Set([root]);
  for (let id of matches) for (; !visible.has(id); id = parents.get(id)) visible.add(id);
  return { matches, visible };
}

function createRow(id, concept, isOpen, isSelected) {
  const row = createElement("div", isSelected ? "row selected" : "row");
  const toggle = createElement("button", "toggle");
  toggle.ariaLabel = `${isOpen ? "Collapse" : "Expand"} ${concept.names[0]}`;
  toggle.ariaExpanded = isOpen;
  toggle.disabled = !concept.children.length;
  const label = createElement("button", "label", concept.names[0]);
  toggle.dataset.toggle = label.dataset.select = id;
  row.append(toggle, label);
  if (concept.paperCount !== null) {
    const count = createElement("span", "size", concept.paperCount.toLocaleString("en"));
    row.append(Object.assign(count, { title: "Papers under this concept or one below it" }));
  }
  if (concept.isGenerated) {
    const chip = createElement("span", "chip", "LLM");
    chip.title = "Named by a language model";
    chip.style.setProperty("--colour", "gray");
    row.append(chip);
  }
  if (concept.change) {
    const chip = createElement("span", "chip", concept.change);
    chip.style.setProperty("--colour", concept.colour);
    row.append(chip);
  }
  if (concept.unreviewed) row.append(Object.assign(createElement("span", "dot"), { title: "Not reviewed yet" }));
  return row;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const { concepts, root, path } = data;
  const frame = parentElement.querySelector(".frame") ?? parentElement.appendChild(createElement("div", "frame"));
  if (!frame.firstChild) frame.innerHTML = TEMPLATE;
  const [input, tree] = frame.querySelectorAll("input, .tree");
  const selected = path.at(-1);
  if (tree.topic !== data.topic) Object.assign(tree, { topic: data.topic, toggled: new Map(), lastSelected: null });
  if (tree.lastSelected !== selected) path.slice(0, -1).forEach((id) => tree.toggled.set(id, true));
  const defaultExpanded = getDefaultExpanded(concepts, root);
  const isOpen = (id) => tree.toggled.get(id) ?? defaultExpanded.has(id);

  let searchResult = null;

  function renderTree() {
    const text = input.value.trim().toLowerCase();
    searchResult = text ? searchConcepts(concepts, root, text) : null;
    const visited = new Set(); // a concept with two parents shows its branch under the first
    function createBranch(id) {
      const item = createElement("li", searchResult?.matches.includes(id) ? "match" : "");
      const children = concepts[id].children.filter((child) => !searchResult || searchResult.visible.has(child));
      const open = (searchResult ? children.length > 0 : isOpen(id)) && !visited.has(id);
      visited.add(id);
      item.append(createRow(id, concepts[id], open, id === selected));
      if (open) item.appendChild(createElement("ul", "")).append(...children.map(createBranch));
      return item;
    }
    const focused = parentElement.activeElement?.dataset ?? {};
    tree.replaceChildren(searchResult?.matches.length === 0 ? createElement("li", "size", "No concept has that name.") : createBranch(root));
    for (const [name, id] of Object.entries(focused)) tree.querySelector(`[data-${name}="${CSS.escape(id)}"]`)?.focus();
  }

  input.oninput = renderTree;
  input.onkeydown = input.onkeyup = (event) => {
    event.stopPropagation(); // the page's shortcuts cannot detect that the event came from an input
    if (event.type === "keydown" && event.key === "Enter" && searchResult?.matches.length) setTriggerValue("selected", searchResult.matches[0]);
  };
  frame.onclick = ({ target: { dataset } }) => {
    if (dataset.select) return setTriggerValue("selected", dataset.select);
    if (dataset.toggle) tree.toggled.set(dataset.toggle, !isOpen(dataset.toggle));
    if (dataset.all) for (const id in concepts) tree.toggled.set(id, id === root || dataset.all === "open");
    if (dataset.all) input.value = "";
    if (dataset.toggle || dataset.all) renderTree();
  };
  renderTree();
  const row = tree.querySelector(".selected");
  if (row && tree.lastSelected !== selected) {
    const top = row.offsetTop - tree.scrollTop;
    if (top < 0 || top > tree.clientHeight - 30) tree.scrollTop = row.offsetTop - tree.clientHeight / 2;
  }
  tree.lastSelected = selected;
}
