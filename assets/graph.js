// Embeds the graph's page in a sandboxed iframe, and forwards its click events to Python.
const TOOLBAR_HEIGHT = 24; // pixels below the graph

export default function ({ data, parentElement, setTriggerValue }) {
  let frame = parentElement.querySelector("iframe");
  if (!frame) {
    frame = Object.assign(document.createElement("iframe"), { title: "Taxonomy graph" });
    frame.sandbox = "allow-scripts allow-downloads";
    frame.srcdoc = frame.page = data.html;
    frame.onload = () => (frame.loaded = true);
    const wrapper = parentElement.appendChild(document.createElement("div"));
    wrapper.style.containerType = "inline-size";
    wrapper.append(frame);
  }
  frame.style = `border: 0; display: block; width: 100%; min-height: 260px;
    height: calc(min(${100 * data.aspect_ratio}cqw, ${data.max_height}px) + ${TOOLBAR_HEIGHT}px)`;
  if (frame.page !== data.html) {
    if (frame.loaded) frame.contentWindow.postMessage(data.payload, "*");
    else frame.srcdoc = data.html;
    frame.page = data.html;
  }

  removeEventListener("message", frame.listener);
  frame.listener = ({ source, data }) => source === frame.contentWindow && setTriggerValue("selected", data.concept);
  addEventListener("message", frame.listener);
  return () => removeEventListener("message", frame.listener);
}
