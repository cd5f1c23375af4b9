// Maps chart coordinates, which span -1 to 1 on two or three axes, to pixels.
// A rectangle in pixels is { left, top, right, bottom }.

const CUBOID_EDGES = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((a) => [1, 2, 4].filter((bit) => !(a & bit)).map((bit) => [a, a | bit]));
const CUBOID_FACES = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
const CUBOID_ASPECT = [1.3, 1, 0.4];

const clamp = (value, min, max) => Math.max(min, Math.min(max, value));
const interpolate = (a, b, fraction) => a.map((value, index) => value + (b[index] - value) * fraction);

/** Return the item of `items` with the lowest cost below `maxCost`, or undefined. */
function findMinimum(items, getCost, maxCost = Infinity) {
  let best;
  for (const item of items) {
    const cost = getCost(item);
    if (cost < maxCost) [best, maxCost] = [item, cost];
  }
  return best;
}

function getCorners({ low, high }) {
  return Array.from({ length: 2 ** low.length }, (_, bits) => low.map((value, axis) => ((bits >> axis) & 1 ? high[axis] : value)));
}

function getBounds(points) {
  const xs = points.map(([x]) => x), ys = points.map(([, y]) => y);
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

function padRectangle({ left, top, right, bottom }, padding) {
  return { left: left - padding, top: top - padding, right: right + padding, bottom: bottom + padding };
}

const getArea = ({ left, top, right, bottom }) => (right - left) * (bottom - top);
const containsPoint = ({ left, top, right, bottom }, [x, y]) => left <= x && x <= right && top <= y && y <= bottom;

function getOverlapArea(a, b) {
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  return Math.max(0, width) * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
}

/** Return a function from coordinates to [x, y] that fits the chart into the rectangle `area`. */
function createProjection(area, axisCount, { yaw, pitch }) {
  const rotate = (coordinates) => {
    if (axisCount === 2) return coordinates;
    const [x, y, z] = coordinates.map((value, axis) => value * CUBOID_ASPECT[axis]);
    const depth = x * Math.sin(yaw) + y * Math.cos(yaw);
    return [x * Math.cos(yaw) - y * Math.sin(yaw), depth * Math.sin(pitch) + z * Math.cos(pitch)];
  };
  const extent = getBounds(getCorners({ low: Array(axisCount).fill(-1), high: Array(axisCount).fill(1) }).map(rotate));
  return (coordinates) => {
    const [x, y] = rotate(coordinates);
    return [
      area.left + ((area.right - area.left) * (1 + x / extent.right)) / 2,
      area.top + ((area.bottom - area.top) * (1 - y / extent.bottom)) / 2,
    ];
  };
}

/** Invert the projection on two axes. */
function toCoordinates(area, [x, y]) {
  return [(2 * (x - area.left)) / (area.right - area.left) - 1, 1 - (2 * (y - area.top)) / (area.bottom - area.top)];
}
