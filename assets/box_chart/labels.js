// Label positions that stay inside the chart and never overlap each other or a marker.

const MAX_LABEL_LINES = 3;
const LINE_HEIGHT = 1.15; // in font sizes
const LABEL_PADDING = [5, 2]; // pixels, horizontal and vertical
const LEADER_DISTANCES = [16, 36, 60, 90, 130]; // pixels from the box
const DIRECTIONS = [[0, -1], [0, 1], [1, 0], [-1, 0], [-1, -1], [1, -1], [-1, 1], [1, 1]];
const textContext = document.createElement("canvas").getContext("2d");

/** Return the lines of `text`, wrapped at `maxWidth` pixels, and the size of their padded rectangle. */
function wrapLabel(text, font, fontSize, maxWidth) {
  textContext.font = font;
  const getWidth = (line) => textContext.measureText(line).width;
  let lines = [];
  for (const word of text.trim().split(/\s+/)) {
    if (lines.length && getWidth(`${lines.at(-1)} ${word}`) <= maxWidth) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  if (lines.length > MAX_LABEL_LINES) lines.push(lines.splice(MAX_LABEL_LINES - 1).join(" "));
  lines = lines.map((line) => {
    const characters = [...line];
    while (getWidth(line) > 1.2 * maxWidth && characters.pop()) line = `${characters.join("").trimEnd()}…`;
    return line;
  });
  const width = Math.max(...lines.map(getWidth)) + 2 * LABEL_PADDING[0];
  return { lines, fontSize, width, height: lines.length * fontSize * LINE_HEIGHT + 2 * LABEL_PADDING[1] };
}

function getLabelRectangle([x, y], { width, height }) {
  return { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
}

/** Return the shortest line from the rectangle `target` to `rectangle`, or null if the two are adjacent. */
function getLeader(target, rectangle) {
  const clampTo = ({ left, top, right, bottom }, [x, y]) => [clamp(x, left, right), clamp(y, top, bottom)];
  const start = clampTo(target, [(rectangle.left + rectangle.right) / 2, (rectangle.top + rectangle.bottom) / 2]);
  const end = clampTo(rectangle, start);
  return Math.hypot(end[0] - start[0], end[1] - start[1]) > 6 ? [start, end] : null;
}

/** Return candidate label centres with base costs: on the outline of `target`, beside it, and further out. */
function listLabelCandidates(target, size, prefersCorners) {
  const center = [(target.left + target.right) / 2, (target.top + target.bottom) / 2];
  const half = [(target.right - target.left) / 2, (target.bottom - target.top) / 2];
  const inner = [half[0] - size.width / 2, half[1] - size.height / 2];
  const outer = (gap) => [half[0] + size.width / 2 + gap, half[1] + size.height / 2 + gap];
  const candidates = [];
  const add = (offsets, [x, y], cost) => candidates.push({ position: [center[0] + x * offsets[0], center[1] + y * offsets[1]], cost });
  for (const [index, direction] of DIRECTIONS.entries()) {
    const isCorner = index >= 4, inset = prefersCorners ? 0 : 3;
    if (inner.every((margin) => margin >= inset)) add(inner.map((margin) => margin - inset), direction, isCorner === prefersCorners ? 30 : 130);
    if (isCorner && prefersCorners) {
      add([inner[0], outer(0)[1]], direction, direction[1] < 0 ? index : 50);
      add([outer(0)[0], inner[1]], direction, 110);
    }
    add(outer(prefersCorners ? 0 : 2), direction, isCorner ? 350 : 160 + 10 * index);
    for (const distance of LEADER_DISTANCES) add(outer(distance), direction, 300 + 12 * distance + 100 * isCorner);
  }
  if (!prefersCorners && inner.every((margin) => margin >= 3)) add([0, 0], [0, 0], 0);
  return candidates;
}

/**
 * Position `labels` greedily, and return their centres by key. A label with no free position is omitted.
 * A label has a `key`, a `size`, a `target` rectangle and `getOcclusionCost(rectangle)`.
 * `previous` holds the centres in the preceding frame, which are preferred.
 */
function positionLabels(labels, area, obstacles, prefersCorners, previous) {
  const positions = new Map(), occupied = [...obstacles];
  for (const { key, size, target, getOcclusionCost, mustFitInside } of labels) {
    const center = [(target.left + target.right) / 2, (target.top + target.bottom) / 2];
    const fits = size.width <= target.right - target.left + 12 && size.height <= target.bottom - target.top + 6;
    const candidates = mustFitInside ? (fits ? [{ position: center, cost: 0 }] : []) : listLabelCandidates(target, size, prefersCorners);
    let best = { cost: Infinity };
    for (let { position: [x, y], cost } of candidates) {
      const position = [
        clamp(x, area.left + size.width / 2, area.right - size.width / 2),
        clamp(y, area.top + size.height / 2, area.bottom - size.height / 2),
      ];
      cost += 25 * Math.hypot(position[0] - x, position[1] - y);
      if (previous?.has(key)) cost += Math.hypot(...position.map((value, axis) => value - previous.get(key)[axis]));
      const rectangle = getLabelRectangle(position, size);
      if (cost >= best.cost || occupied.some((other) => getOverlapArea(rectangle, other))) continue;
      cost += getOcclusionCost(rectangle);
      if (cost < best.cost) best = { cost, position, rectangle };
    }
    if (best.position) {
      positions.set(key, best.position);
      occupied.push(padRectangle(best.rectangle, 2));
    }
  }
  return positions;
}
