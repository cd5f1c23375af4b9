// Draws one frame as SVG. Colours are attributes, not CSS, so that the saved SVG is complete.
// All text is set as text nodes: labels and titles are untrusted.

const MAX_LABELS = 15; // smaller children are named in the table and on hover
const MARGINS = { left: 26, top: 4, right: 4, bottom: 26 };
const MARKER_RADIUS = 7.5;
const MIN_LABELLED_VOID_AREA = 5000; // square pixels; a smaller void has its label at its marker
const THEMES = {
  light: { background: "#ffffff", text: "#1d2a2b", muted: "#566667", paper: "#9aa8a8", marker: "#f5a623" },
  dark: { isDark: true, background: "#0e1117", text: "#e8eeed", muted: "#9fb0b0", paper: "#667474", marker: "#f5b041" },
};

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const parseColour = (colour) => [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
const formatColour = (channels) => `#${channels.map((channel) => Math.round(channel).toString(16).padStart(2, "0")).join("")}`;
const mixColours = (a, b, fraction) => formatColour(interpolate(parseColour(a), parseColour(b), fraction));

/** Return `colour` for a dark background. Scaling its channels preserves the saturation that tells boxes apart. */
function brightenColour(colour) {
  const channels = parseColour(colour), max = Math.max(...channels);
  return mixColours(formatColour(channels.map((channel) => (channel * (150 + 0.4 * max)) / max)), "#ffffff", 0.25);
}

const formatPoint = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const formatPath = (points) => `M${points.map(formatPoint).join("L")}`;

/** Draws the frames of `data` at one size, theme and camera, and caches their label positions. */
class Renderer {
  constructor(data, frames, { width, height, theme, fontFamily, camera }) {
    Object.assign(this, { data, frames, width, height, theme, fontFamily, layouts: new Map() });
    this.isFlat = data.axes.length === 2;
    this.area = { left: MARGINS.left, top: MARGINS.top, right: width - MARGINS.right, bottom: height - MARGINS.bottom };
    this.project = createProjection(this.area, data.axes.length, camera);
  }

  getColour = (box) => (this.theme.isDark ? brightenColour(box.colour) : box.colour);
  getRectangle = (box) => getBounds(getCorners(box).map(this.project));
  getCenter = (box) => this.project(interpolate(box.low, box.high, 0.5));
  getMarkerRectangle = (box) => padRectangle(getBounds([this.getCenter(box)]), MARKER_RADIUS + 1);
  isLabelled = (box) => (this.data.hypothesis ? box.id === this.data.hypothesis : box.is_labelled);
  hasOutline = (frame, box) => box.id === this.data.hypothesis || (frame.has_points && this.isLabelled(box));

  /** Return the SVG elements of `frame`, and the shapes for hit tests. `focus` is the id of the only box that is not dimmed, or null. */
  draw(frame, focus, dimmedOpacity, region) {
    const getOpacity = (box) => (box.opacity ?? 1) * (!focus || box.id === focus ? 1 : dimmedOpacity);
    const points = frame.papers.map((paper) => ({ ...paper, position: this.project(paper.coordinates) }));
    const labels = this.getLabels(frame);
    const outlined = frame.hypotheses.filter((box) => this.hasOutline(frame, box) || box.id === focus);
    const clip = createSvgElement("clipPath", { id: "area" }, this.drawRectangle(padRectangle(this.area, 3), {}));
    const elements = [
      clip,
      createSvgElement("rect", { width: this.width, height: this.height, fill: this.theme.background }),
      ...(frame.heatmap && this.isFlat && !this.data.is_animated ? this.drawHeatmap(frame.heatmap) : []),
      this.drawBox(frame.parent, { class: "parent", stroke: this.theme[frame.has_points || !this.isFlat ? "paper" : "text"], "stroke-width": this.isFlat ? 1.5 : 1, fill: "none" }),
      createSvgElement("g", { "clip-path": "url(#area)" },
        ...frame.children.map((box) => this.drawChild(frame, box, getOpacity(box), box.id === focus || box.id === this.data.concept)),
        ...outlined.map((box) => this.drawBox(box, {
          class: "void", stroke: this.theme.marker, "stroke-width": 2, "stroke-dasharray": "7 4",
          fill: this.theme.marker, "fill-opacity": this.isFlat ? 0.1 : 0.03, opacity: getOpacity(box),
        })),
      ),
      ...this.drawPapers(frame, points, focus, dimmedOpacity),
      ...(region ? [this.drawRectangle(this.getRectangle(region), { class: "region", stroke: this.theme.text, "stroke-width": 1.5, "stroke-dasharray": "3 3", fill: this.theme.text, "fill-opacity": 0.06 })] : []),
      ...labels.filter(({ leader }) => leader).map(({ box, leader, opacity }) => createSvgElement("path", { d: formatPath(leader), stroke: this.getColour(box), opacity: opacity * getOpacity(box) })),
      ...frame.hypotheses.map((box) => this.drawMarker(box, getOpacity(box))),
      ...labels.map((label) => this.drawLabel(frame, label, label.opacity * (!focus || label.owner.id === focus ? 1 : dimmedOpacity + 0.2))),
      ...this.drawAxisTitles(frame),
    ];
    return { elements, points, labels };
  }

  drawRectangle({ left, top, right, bottom }, attributes) {
    return createSvgElement("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: 2, ...attributes });
  }

  drawBox(box, attributes) {
    if (this.isFlat) return this.drawRectangle(this.getRectangle(box), attributes);
    const corners = getCorners(box).map(this.project), toPath = (indexes) => formatPath(indexes.map((index) => corners[index]));
    return createSvgElement("g", attributes,
      ...CUBOID_FACES.map((face) => createSvgElement("path", { d: toPath(face), stroke: "none" })),
      createSvgElement("path", { d: CUBOID_EDGES.map(toPath).join(""), fill: "none" }));
  }

  drawChild(frame, box, opacity, isEmphasised) {
    const colour = this.getColour(box), isOpaque = this.isFlat && !frame.has_points && !box.outline_only;
    const getFill = (strength, opaqueOpacity) => isOpaque
      ? { fill: mixColours(this.theme.background, colour, strength), "fill-opacity": opaqueOpacity }
      : { fill: colour, "fill-opacity": isEmphasised ? 0.09 : box.outline_only ? 0.025 : 0.05 };
    return createSvgElement("g", { class: "child", "data-id": box.id, opacity },
      this.drawBox(box, {
        stroke: colour, "stroke-width": isEmphasised ? 3 : isOpaque ? 2 : this.isFlat ? 1.4 : 1,
        "stroke-dasharray": box.is_untrained ? "2 3" : null, ...getFill(0.16, 0.9),
      }),
      ...box.children.map((child) => this.drawBox(child, { stroke: mixColours(this.theme.background, colour, isOpaque ? 0.65 : 0.45), opacity: child.opacity, ...getFill(0.4, 0.7) })));
  }

  /** Draw one path per group: an element per paper would be too slow to animate. */
  drawPapers(frame, points, focus, dimmedOpacity) {
    const diameter = clamp(95 / Math.sqrt(this.data.papers.ids.length), 3, 9);
    const colours = new Map([...frame.children, ...frame.after.children].map((box) => [box.id, this.getColour(box)]));
    const highlighted = new Set(frame.hypotheses.find(({ id }) => id === focus)?.papers);
    const getLayer = ({ group, index }) => (highlighted.has(index) ? [3, focus] : [!group ? 0 : colours.has(group) ? 1 : 2, group]);
    const layers = Map.groupBy(points, (point) => JSON.stringify([...getLayer(point), point.isArriving ?? false]));
    const formatDots = (dots) => dots.map(({ position }) => `M${formatPoint(position)}h.1`).join("");
    const ringCenters = createSvgElement("path", {
      class: "uncertain", d: formatDots(points.filter(({ isUncertain }) => isUncertain)),
      stroke: this.theme.background, "stroke-width": 0.55 * diameter, "stroke-linecap": "round",
    });
    const dots = [...layers.keys()].sort().map((key) => {
      const [rank, group, isArriving] = JSON.parse(key);
      return createSvgElement("path", {
        class: "papers", "data-group": group,
        d: formatDots(layers.get(key)),
        stroke: colours.get(group) ?? (group ? this.theme.marker : this.theme.paper),
        "stroke-width": diameter * (isArriving ? 1.7 : 1) + (rank >= 2 || (focus && group === focus) ? 1 : 0), "stroke-linecap": "round",
        opacity: focus && group !== focus ? 0.8 * dimmedOpacity : rank >= 2 || focus ? 1 : 0.8,
      });
    });
    return [...dots, ringCenters];
  }

  drawMarker(box, opacity) {
    const [x, y] = this.getCenter(box), radius = this.isLabelled(box) ? MARKER_RADIUS : 0.65 * MARKER_RADIUS;
    const d = `${formatPath([[x - radius, y], [x, y - radius], [x + radius, y], [x, y + radius]])}Z`;
    return createSvgElement("path", { class: "marker", "data-id": box.id, d, fill: this.theme.marker, stroke: this.getColour(box), opacity });
  }

  drawLabel(frame, { kind, box, size, rectangle }, opacity) {
    const isTag = kind !== "grandchild" && (frame.has_points || !this.isFlat), colour = kind === "grandchild" ? this.theme.text : this.getColour(box);
    const isFilled = isTag && kind === "concept", x = (rectangle.left + rectangle.right) / 2;
    const text = createSvgElement("text", {
      ...this.getFont(kind, frame), "text-anchor": "middle", fill: isFilled ? this.theme.background : colour,
    }, ...size.lines.map((line, row) => createSvgElement("tspan", { x, y: rectangle.top + LABEL_PADDING[1] + (row + 0.78) * size.fontSize * LINE_HEIGHT }, row ? ` ${line}` : line)));
    const background = this.drawRectangle(rectangle, isTag
      ? { rx: 3, fill: isFilled ? colour : mixColours(this.theme.background, this.theme.marker, 0.16), stroke: isFilled ? null : this.theme.marker }
      : { fill: "none" });
    return createSvgElement("g", { class: "label", "data-id": box.id, opacity }, background, text);
  }

  getFont(kind, frame) {
    const size = kind === "grandchild" ? 12 : frame.has_points || !this.isFlat ? 13 : 14.5;
    return { "font-style": kind === "guess" ? "italic" : "normal", "font-weight": kind === "grandchild" ? 400 : 600, "font-size": size };
  }

  drawHeatmap(probabilities) {
    const size = probabilities.length, max = Math.max(...probabilities.map((row) => Math.max(...row)));
    const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size }), image = new ImageData(size, size);
    probabilities.toReversed().flat().forEach((probability, index) => image.data.set([245, 176, 65, 190 * (probability / max) ** 1.6], 4 * index));
    canvas.getContext("2d").putImageData(image, 0, 0);
    const { left, top, right, bottom } = this.area;
    return [
      createSvgElement("image", { class: "heatmap", href: canvas.toDataURL(), x: left, y: top, width: right - left, height: bottom - top, preserveAspectRatio: "none" }),
      createSvgElement("text", { x: right, y: bottom + 18, "text-anchor": "end", "font-size": 12, fill: this.theme.muted }, `Glow: chance of a new branch, up to ${(100 * max).toPrecision(2)}%`),
    ];
  }

  drawAxisTitles() {
    const { left, top, right, bottom } = this.area, attributes = { class: "axis", "font-size": 13, fill: this.theme.muted, "text-anchor": "middle" };
    const { axes, dimension_count: count } = this.data, formatTitle = (axis) => `Dimension ${axes[axis] + 1} of ${count}`;
    if (!this.isFlat) return [createSvgElement("text", { ...attributes, x: (left + right) / 2, y: bottom + 18 }, `Dimensions ${axes.map((axis) => axis + 1).join(", ")} of ${count}`)];
    return [
      createSvgElement("text", { ...attributes, x: left, y: bottom + 18, "text-anchor": "start" }, `${formatTitle(0)} →`),
      createSvgElement("text", { ...attributes, transform: `translate(${left - 9} ${bottom}) rotate(-90)`, "text-anchor": "start" }, `${formatTitle(1)} →`),
    ];
  }

  /** Return the labels of `frame`. Between two frames a label moves, or fades if only one frame has it. */
  getLabels(frame) {
    const [before, after] = [frame.before, frame.after].map((keyFrame) => this.getLayout(keyFrame));
    return this.listLabels(frame).flatMap((label) => {
      const start = before.get(label.key), end = after.get(label.key);
      const opacity = start && end ? 1 : end ? 2 * frame.progress - 1 : start ? 1 - 2 * frame.progress : 0;
      if (opacity <= 0) return [];
      const rectangle = getLabelRectangle(interpolate(start ?? end, end ?? start, frame.progress), label.size);
      return [{ ...label, rectangle, opacity, leader: getLeader(label.target, rectangle) }];
    });
  }

  listLabels(frame) {
    const createLabel = (kind, box, target, owner = box) => {
      const { "font-style": style, "font-weight": weight, "font-size": fontSize } = this.getFont(kind, frame);
      const sizes = (kind === "grandchild" ? [80] : [135, 170]).map((width) => wrapLabel(box.label, `${style} ${weight} ${fontSize}px ${this.fontFamily}`, fontSize, width));
      const size = sizes.find(({ lines }) => lines.length <= 2) ?? sizes.at(-1);
      return { key: JSON.stringify([kind, owner.id, box.id]), kind, box, owner, target, size, mustFitInside: kind === "grandchild" };
    };
    const getTarget = (box) => this.isFlat ? this.getRectangle(box) : getBounds([getCorners(box).map(this.project).reduce((a, b) => (b[1] < a[1] ? b : a))]);
    const children = frame.children.filter((box, rank) => rank < MAX_LABELS || box.is_new || box.id === this.data.concept);
    if (frame.has_points) children.reverse(); // a small box has fewer adjacent positions, so it chooses first
    const conceptLabels = children.map((box) => createLabel("concept", box, getTarget(box)));
    const hypothesisLabels = frame.hypotheses.filter(this.isLabelled).map((box) => {
      const isLarge = frame.has_points && this.isFlat && getArea(getTarget(box)) > MIN_LABELLED_VOID_AREA;
      return createLabel("guess", box, isLarge ? getTarget(box) : this.getMarkerRectangle(box));
    });
    return [
      ...(frame.has_points ? [...hypothesisLabels, ...conceptLabels] : [...conceptLabels, ...hypothesisLabels]),
      ...(this.isFlat && !frame.has_points ? children.flatMap((box) => box.children.map((child) => createLabel("grandchild", child, getTarget(child), box))) : []),
    ];
  }

  getLayout(frame) {
    if (this.layouts.has(frame)) return this.layouts.get(frame);
    // A sample bounds the cost. A label that hides a void's papers costs more than one that hides others.
    const stride = Math.ceil(frame.papers.length / 600), childIds = new Set(frame.children.map(({ id }) => id));
    const points = frame.papers.filter((_, row) => row % stride === 0)
      .map(({ coordinates, group }) => ({ position: this.project(coordinates), weight: group && !childIds.has(group) ? 3 : 1 }));
    const paperCost = clamp(25000 / points.length, 40, 400);
    const solids = !frame.is_nested || !this.isFlat ? [] : frame.children.filter((box) => !box.outline_only).map((box) => [box, this.getRectangle(box), box.children.map(this.getRectangle)]);
    const labels = this.listLabels(frame).map((label) => ({
      ...label,
      getOcclusionCost(rectangle) {
        const padded = padRectangle(rectangle, 4); // by the radius of a paper
        let cost = 0;
        for (const { position, weight } of points) if (containsPoint(padded, position)) cost += paperCost * weight;
        for (const [box, outline, inner] of solids) {
          const innerArea = inner.reduce((sum, other) => sum + getOverlapArea(rectangle, other), 0);
          const isOwner = box === label.box || (label.kind === "guess" && getOverlapArea(label.target, outline) > 0);
          cost += 0.15 * innerArea + getOverlapArea(rectangle, outline) * ((isOwner ? 0 : 0.3) + Math.min(1.5, (isOwner ? 600 : 2500) / getArea(outline)));
        }
        return cost;
      },
    }));
    const previous = this.frames[this.frames.indexOf(frame) - 1];
    const layout = positionLabels(labels, padRectangle(this.area, -2), frame.hypotheses.map(this.getMarkerRectangle), frame.has_points && this.isFlat, previous && this.getLayout(previous));
    return this.layouts.set(frame, layout).get(frame);
  }
}
