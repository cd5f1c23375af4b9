// The state of the chart between two frames: first the papers arrive in date order, then the boxes follow.

const ARRIVAL_FRACTION = 0.6; // of the time between two frames
const PULSE_FRACTION = 0.2; // of the arrival phase, for which a new paper is enlarged
const FORMING_MARGIN = 0.25; // a new box contracts from this distance, in chart coordinates

/** Return `frame` with an object for each paper. The data has one array per attribute. */
function decodeFrame(frame) {
  const { indexes, coordinates, groups, group_ids: groupIds, is_uncertain: isUncertain } = frame.papers;
  const papers = indexes.map((index, row) => ({ index, coordinates: coordinates.map((axis) => axis[row]), group: groupIds[groups[row]], isUncertain: isUncertain[row] }));
  // On other axes than the layout's, grandchildren would be a tangle of outlines.
  const children = frame.children.map((box) => (frame.is_nested ? box : { ...box, children: [] }));
  return { ...frame, children, papers, papersByIndex: new Map(papers.map((paper) => [paper.index, paper])) };
}

/**
 * Return, by index, the state in which each new paper of `after` arrives among the boxes of `before`.
 * A step can move boxes, so the paper takes the displacement and the group of its nearest older neighbour.
 */
function getArrivals(before, after) {
  const isOld = ({ index }) => before.papersByIndex.has(index), oldPapers = Map.groupBy(after.papers.filter(isOld), ({ group }) => group);
  return new Map(after.papers.filter((paper) => !isOld(paper)).map((paper) => {
    const [x, y] = paper.coordinates;
    const neighbour = findMinimum(oldPapers.get(paper.group) ?? [], ({ coordinates }) => (coordinates[0] - x) ** 2 + (coordinates[1] - y) ** 2);
    if (!neighbour) return [paper.index, { ...paper, group: "" }];
    const previous = before.papersByIndex.get(neighbour.index);
    const coordinates = paper.coordinates.map((value, axis) => clamp(value + previous.coordinates[axis] - neighbour.coordinates[axis], -1, 1));
    return [paper.index, { ...paper, coordinates, group: previous.group }];
  }));
}

function interpolateBoxes(before, after, fraction) {
  const find = (boxes, id) => boxes.find((box) => box.id === id);
  const removed = before.filter(({ id }) => !find(after, id)).map((box) => ({ ...box, opacity: 1 - fraction }));
  return [...removed, ...after.map((box) => {
    const previous = find(before, box.id);
    const start = previous ?? { low: box.low.map((v) => v - FORMING_MARGIN), high: box.high.map((v) => v + FORMING_MARGIN) };
    return {
      ...(previous && fraction < 0.5 ? previous : box),
      low: interpolate(start.low, box.low, fraction),
      high: interpolate(start.high, box.high, fraction),
      children: interpolateBoxes(previous?.children ?? [], box.children, fraction),
      opacity: previous ? 1 : fraction,
    };
  })].filter((box) => box.opacity > 0);
}

/** Return the frame at `time`, which is a fractional index into `frames`, with the progress of its boxes. */
function getFrameAt(frames, time) {
  const before = frames[Math.floor(time)], after = frames[Math.ceil(time)];
  if (before === after) return { ...after, before, after, progress: 1 };
  const arrivalFraction = after.papers.length ? ARRIVAL_FRACTION : 0.3;
  const arrival = (time % 1) / arrivalFraction;
  const linear = clamp(((time % 1) - arrivalFraction) / (1 - arrivalFraction), 0, 1);
  const progress = linear * linear * (3 - 2 * linear), isAfter = progress >= 0.5;
  const arrivals = (after.arrivals ??= getArrivals(before, after));
  const papers = isAfter ? [] : before.papers.filter(({ index }) => !after.papersByIndex.has(index));
  let arrivalRank = 0;
  for (const paper of after.papers) {
    const start = arrivals.get(paper.index) ?? before.papersByIndex.get(paper.index);
    const age = arrivals.has(paper.index) ? arrival - arrivalRank++ / arrivals.size : Infinity;
    const coordinates = interpolate(start.coordinates, paper.coordinates, progress);
    if (age >= 0) papers.push({ ...(isAfter ? paper : start), coordinates, isArriving: age < PULSE_FRACTION });
  }
  return {
    ...(isAfter ? after : before),
    parent: interpolateBoxes([before.parent], [after.parent], progress)[0],
    children: interpolateBoxes(before.children, after.children, progress),
    hypotheses: interpolateBoxes(before.hypotheses, after.hypotheses, progress),
    papers, before, after, progress,
  };
}
