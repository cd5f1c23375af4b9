// The box chart: its controls, its table and pointer input. `gist.charts.box_data` builds the data.
// It reports one event, { kind, value }, where kind is "concept", "guess", "paper", "region" or "axes".

const FRAME_DURATION_MS = 3200;
const HOVER_DISTANCE = 7, MIN_DRAG_DISTANCE = 5; // pixels

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class BoxChart {
  camera = { yaw: 0.18, pitch: 0.95 };

  constructor(parentElement) {
    this.svg = createSvgElement("svg", { role: "img", "aria-label": "Box chart" });
    this.path = createElement("nav", { ariaLabel: "Path" });
    this.tools = createElement("div", { className: "tools" });
    this.tooltip = createElement("div", { role: "tooltip", hidden: true });
    this.plot = createElement("div", { className: "plot" }, this.svg, this.tooltip);
    this.playButton = createElement("button", { className: "play", onclick: () => (this.animation ? this.pause() : this.play()) }, "Play");
    this.slider = createElement("input", { type: "range", step: "any", ariaLabel: "Time", oninput: () => this.seek(this.slider.valueAsNumber) });
    this.slider.onchange = () => this.seek(Math.round(this.time));
    this.slider.onkeydown = (event) => this.handleSliderKey(event);
    this.status = createElement("output", {});
    this.player = createElement("div", { className: "player" }, this.playButton, this.slider, this.status);
    this.table = createElement("aside", {});
    const figure = createElement("figure", {}, createElement("header", {}, this.path, this.tools), this.plot, this.player);
    this.root = parentElement.appendChild(createElement("div", { className: "box-chart" }, figure, this.table));
    this.svg.onpointerdown = (event) => this.handlePointerDown(event);
    this.svg.onpointermove = (event) => this.handlePointerMove(event);
    this.svg.onpointerup = (event) => this.handlePointerUp(event);
    this.svg.onpointerleave = this.svg.onpointercancel = () => ((this.drag = null), this.setHover(null));
    new ResizeObserver(() => this.resetRenderer()).observe(this.plot);
    // Labels are measured again once their fonts have loaded.
    const { fontFamily } = getComputedStyle(this.root);
    Promise.allSettled(["600", "italic 600"].map((style) => document.fonts.load(`${style} 1em ${fontFamily}`))).then(() => this.resetRenderer());
  }

  /** Display `data`. Without `onSelect`, as in a saved page, only hover and the animation work. */
  update(data, onSelect) {
    const isSameChart = data.key === this.data?.key;
    Object.assign(this, { data, onSelect, region: data.region, hover: null });
    if (!isSameChart) {
      this.pause();
      this.frames = data.frames.map(decodeFrame);
      this.time = data.initial_frame;
    }
    this.tooltip.hidden = true;
    this.table.hidden = !data.has_table;
    this.player.hidden = !data.is_animated;
    this.playButton.disabled = this.frames.length < 2;
    this.slider.max = this.frames.length - 1;
    this.showHeader();
    this.resetRenderer();
  }

  showHeader() {
    const { path, axes, dimension_count: dimensionCount } = this.data;
    this.path.replaceChildren(
      ...path.slice(0, -1).map(([id, label]) => createElement("button", { title: label, onclick: () => this.select("concept", id) }, label)),
      createElement("strong", { title: path.at(-1)[1] }, path.at(-1)[1]),
    );
    const selects = axes.map((axis, position) => createElement("select", {
      ariaLabel: `${(axes.length === 2 ? ["Horizontal", "Vertical"] : ["Horizontal", "Depth", "Vertical"])[position]} dimension`,
      // Selecting a dimension that another axis shows swaps the two.
      onchange: ({ target: { selectedIndex } }) => this.select("axes", axes.map((other) => (other === axis ? selectedIndex : other === selectedIndex ? axis : other))),
    }, ...Array.from({ length: dimensionCount }, (_, index) => new Option(index + 1, index + 1, false, index === axis))));
    this.tools.replaceChildren(...(this.onSelect ? ["Dimensions", ...selects] : []), createElement("button", { onclick: () => this.saveSvg() }, "Save as SVG"));
  }

  showTable({ table }) {
    const createRow = ({ kind, id, label, colour, is_new: isNew, cells }) => {
      const name = createElement("button", { onclick: () => id && this.select(kind, id), disabled: !id }, label, ...(isNew ? [createElement("small", {}, "new")] : []));
      const row = createElement("tr", { className: kind }, createElement("th", { scope: "row" }, name), ...cells.map((cell) => createElement("td", {}, cell)));
      row.style.setProperty("--colour", colour ? this.renderer.getColour({ colour }) : this.renderer.theme.paper);
      row.onpointerenter = name.onfocus = () => this.setHover(id && { kind, id });
      row.onpointerleave = name.onblur = () => this.setHover(null);
      return row;
    };
    const header = createElement("tr", {}, ...table.columns.map((column) => createElement("th", { scope: "col" }, column)));
    this.table.replaceChildren(
      createElement("div", {}, createElement("table", {}, createElement("thead", {}, header), createElement("tbody", {}, ...table.rows.map(createRow)))),
      createElement("p", {}, table.note),
    );
  }

  resetRenderer() {
    const { clientWidth: width, clientHeight: height } = this.plot, style = getComputedStyle(this.root);
    if (!width) return;
    const theme = { ...THEMES[style.colorScheme === "dark" ? "dark" : "light"] };
    theme.background = style.getPropertyValue("--st-background-color").match(/^#[\da-f]{6}$/i)?.[0] ?? theme.background;
    this.renderer = new Renderer(this.data, this.frames, { width, height, theme, fontFamily: style.fontFamily, camera: this.camera });
    for (const [name, value] of Object.entries({ width, height, "font-family": style.fontFamily })) this.svg.setAttribute(name, value);
    this.displayedTable = null;
    this.render();
  }

  render() {
    if (!this.renderer) return;
    const frame = (this.frame = getFrameAt(this.frames, this.time));
    const isBoxHovered = ["concept", "guess"].includes(this.hover?.kind) && !this.hover.isInterior;
    const selection = frame.has_points && frame.hypotheses.some(({ id }) => id === this.data.hypothesis) ? this.data.hypothesis : null;
    this.drawing = this.renderer.draw(frame, isBoxHovered ? this.hover.id : selection, isBoxHovered ? 0.2 : 0.6, this.region);
    this.ring = createSvgElement("circle", { r: 0, fill: "none", stroke: this.renderer.theme.text, "stroke-width": 2 });
    this.svg.replaceChildren(...this.drawing.elements, this.ring);
    this.slider.value = this.time;
    this.status.value = frame.after.title + (frame.has_points ? ` · ${frame.papers.length.toLocaleString("en")} papers` : "");
    if (this.displayedTable !== frame.table) this.showTable(frame);
    this.displayedTable = frame.table;
  }

  play() {
    const end = this.frames.length - 1, startPosition = this.time < end ? this.time : 0, startTime = performance.now();
    const advance = () => {
      this.time = Math.min(end, startPosition + (performance.now() - startTime) / FRAME_DURATION_MS);
      this.render();
      if (this.time < end && this.root.isConnected) this.animation = requestAnimationFrame(advance);
      else this.pause();
    };
    this.playButton.textContent = "Pause";
    advance();
  }

  pause() {
    this.animation = cancelAnimationFrame(this.animation);
    this.playButton.textContent = "Play";
  }

  seek(time) {
    this.pause();
    this.time = clamp(time, 0, this.frames.length - 1);
    this.render();
  }

  handleSliderKey(event) {
    const time = { ArrowLeft: Math.ceil(this.time) - 1, ArrowRight: Math.floor(this.time) + 1 }[event.key];
    if (time === undefined) return;
    event.preventDefault();
    this.seek(time);
  }

  select(kind, value) {
    this.onSelect?.({ kind, value });
  }

  getPosition({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** Return what is at `position`: a label, else a marker, else the nearest paper, else the smallest box. */
  findTarget(position) {
    const { renderer, frame, drawing, data } = this;
    const describe = (kind, box, id = box.id) => ({ kind, id, title: box.label, description: box.description });
    const label = drawing.labels.find(({ kind, rectangle }) => kind !== "grandchild" && containsPoint(rectangle, position));
    if (label) return describe(label.kind, label.box);
    const getDistance = ([x, y]) => Math.hypot(x - position[0], y - position[1]);
    const findNearest = (items, getPosition) => findMinimum(items, (item) => getDistance(getPosition(item)), HOVER_DISTANCE);
    const marker = findNearest(frame.hypotheses, renderer.getCenter);
    if (marker) return describe("guess", marker);
    const paper = findNearest(drawing.points, (point) => point.position);
    if (paper) {
      const group = [...frame.children, ...frame.hypotheses].find(({ id }) => id === paper.group);
      const description = [data.papers.dates[paper.index], group?.label, paper.isUncertain && "uncertainly filed"].filter(Boolean).join(" · ");
      return { kind: "paper", id: data.papers.ids[paper.index], title: data.papers.titles[paper.index], description, position: paper.position };
    }
    const boxes = frame.children.flatMap((child) => [child, ...child.children].map((box) => ({ box, child, rectangle: renderer.getRectangle(box) })));
    const smallest = findMinimum(boxes.filter(({ rectangle }) => containsPoint(rectangle, position)), ({ rectangle }) => getArea(rectangle));
    // Where boxes overlap, or a click would end a selection, only a label or a table row opens a box.
    const isOpenable = renderer.isFlat && frame.is_nested && !(frame.has_points && (this.region || data.hypothesis));
    return smallest && isOpenable ? { ...describe("concept", smallest.box, smallest.child.id), isInterior: true } : null;
  }

  setHover(target, position) {
    const getFocus = (hover) => (hover && hover.kind !== "paper" && !hover.isInterior ? hover.id : null);
    const needsRender = getFocus(target) !== getFocus(this.hover);
    this.hover = target;
    if (needsRender) this.render();
    const [cx, cy] = target?.position ?? [0, 0];
    for (const [name, value] of Object.entries({ cx, cy, r: target?.position ? 6 : 0 })) this.ring.setAttribute(name, value);
    this.svg.style.cursor = target && !(target.isInterior && this.canSelectRegion) ? "pointer" : !this.renderer.isFlat ? "grab" : this.canSelectRegion ? "crosshair" : "";
    this.tooltip.hidden = !target?.title;
    if (this.tooltip.hidden) return;
    this.tooltip.replaceChildren(createElement("b", {}, target.title), target.description);
    const [x, y] = position, { offsetWidth: width, offsetHeight: height } = this.tooltip;
    this.tooltip.style.translate = `${clamp(x - width / 2, 0, this.plot.clientWidth - width)}px ${y > height + 16 ? y - height - 16 : y + 20}px`;
  }

  get canSelectRegion() {
    return this.onSelect && this.renderer.isFlat && this.frame.has_points && !this.data.is_animated;
  }

  handlePointerDown(event) {
    if (event.button) return;
    this.drag = { start: this.getPosition(event), camera: this.camera };
    this.svg.setPointerCapture(event.pointerId);
  }

  handlePointerMove(event) {
    const position = this.getPosition(event), { drag } = this;
    if (!drag) return this.setHover(this.findTarget(position), position);
    const [dx, dy] = position.map((value, axis) => value - drag.start[axis]);
    if (!(drag.hasMoved ||= Math.hypot(dx, dy) > MIN_DRAG_DISTANCE)) return;
    this.setHover(null);
    if (!this.renderer.isFlat) {
      this.camera = { yaw: drag.camera.yaw + dx / 200, pitch: clamp(drag.camera.pitch + dy / 200, 0.05, Math.PI / 2) };
      this.resetRenderer();
    } else if (this.canSelectRegion) {
      const { left, top, right, bottom } = getBounds([drag.start, position].map((point) => toCoordinates(this.renderer.area, point).map((value) => clamp(value, -1, 1))));
      this.region = { low: [left, top], high: [right, bottom] };
      this.render();
    }
  }

  handlePointerUp(event) {
    const { drag } = this;
    this.drag = null;
    if (!drag) return;
    if (drag.hasMoved) return this.canSelectRegion && this.select("region", this.region);
    const target = this.findTarget(this.getPosition(event));
    if (target?.kind === "paper") this.pause();
    if (target) this.select(target.kind, target.id);
    else if (this.region || this.data.hypothesis) this.select("region", null);
  }

  saveSvg() {
    const svg = this.svg.cloneNode(true), { width, height } = this.renderer, titleHeight = 30;
    svg.setAttribute("height", height + titleHeight);
    svg.setAttribute("viewBox", `0 ${-titleHeight} ${width} ${height + titleHeight}`);
    svg.append(
      createSvgElement("rect", { y: -titleHeight, width, height: titleHeight, fill: this.renderer.theme.background }),
      createSvgElement("text", { x: MARGINS.left, y: -8, "font-size": 17, "font-weight": 600, fill: this.renderer.theme.text }, this.data.path.at(-1)[1]),
    );
    const href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
    createElement("a", { href, download: `boxes-step-${this.frame.step}.svg` }).click();
  }
}

export default function renderChart({ data, parentElement, setTriggerValue }) {
  parentElement.boxChart ??= new BoxChart(parentElement);
  parentElement.boxChart.update(data, setTriggerValue && ((event) => setTriggerValue("selected", event)));
}
