// The review queue. As Streamlit buttons, its rows would be rebuilt after every decision.
export default function ({ data, parentElement, setTriggerValue }) {
  const createElement = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });
  const list = parentElement.querySelector(".queue") ?? parentElement.appendChild(createElement("div", "queue"));
  list.replaceChildren(
    ...data.rows.map(({ key, label, kind, colour }) => {
      const row = createElement("button", key === data.current ? "row selected" : "row");
      const chip = createElement("span", "chip", kind);
      chip.style.setProperty("--colour", colour);
      row.append(createElement("span", "label", label), chip);
      row.title = label;
      row.onclick = () => setTriggerValue("selected", key);
      return row;
    }),
  );
  const row = list.querySelector(".selected");
  const top = row.offsetTop - list.scrollTop;
  if (top < 0 || top > list.clientHeight - 60) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}
