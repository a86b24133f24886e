// Placing a small graph: distances on the page follow distances along its edges (stress majorization).

const STARTS = 12;
const ROUNDS = 120;
const SEARCH_STEP = 5;

/** Return an {x, y} for each of `boxes`, inside the page and clear of the others. The same input gives the same. */
export function layOut(boxes, edges, width, height) {
  const distances = pathLengths(boxes.length, edges);
  const tries = Array.from({ length: STARTS }, (_, start) => relax(distances, start));
  const { points } = tries.reduce((best, each) => (each.stress < best.stress ? each : best));
  turnLengthwise(points, width >= height);
  for (const [axis, side, room] of [["x", "width", width], ["y", "height", height]]) {
    const values = points.map((point) => point[axis]);
    const flow = edges.reduce((sum, [from, to]) => sum + values[to] - values[from], 0);
    const shares = evenedOut(flow < 0 ? values.map((value) => -value) : values);
    points.forEach((point, at) => {
      point[axis] = boxes[at][side] / 2 + shares[at] * (room - boxes[at][side]);
    });
  }
  separate(points, boxes, width, height);
  moveToFreeSpots(points, boxes, width, height);
  return points;
}

/** Map values onto 0 to 1, partly by rank, so that a crowded middle gets more of the page. */
function evenedOut(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const span = sorted.at(-1) - sorted[0];
  if (span < 0.01) return values.map(() => 0.5);
  return values.map((value) => ((value - sorted[0]) / span + sorted.indexOf(value) / (values.length - 1)) / 2);
}

/** An edge is longer between busy nodes, which need room around them. */
function pathLengths(size, edges) {
  const nodes = [...Array(size).keys()];
  const degrees = nodes.map((node) => edges.filter((edge) => edge.includes(node)).length);
  const lengths = nodes.map((a) => nodes.map((b) => (a === b ? 0 : Infinity)));
  for (const [a, b] of edges) if (a !== b) lengths[a][b] = lengths[b][a] = Math.sqrt(degrees[a] + degrees[b]);
  lengths.forEach((onward, via) => {
    for (const row of lengths) row.forEach((length, b) => (row[b] = Math.min(length, row[via] + onward[b])));
  });
  const unjoined = Math.max(...lengths.flat().filter(Number.isFinite), 1);
  return lengths.map((row) => row.map((length) => Math.min(length, unjoined)));
}

function relax(distances, start) {
  const points = distances.map((_, at) => {
    const angle = at * (2.4 + start);
    return { x: Math.sqrt(at) * Math.cos(angle), y: Math.sqrt(at) * Math.sin(angle) };
  });
  let stress = 0;
  for (let round = 0; round < ROUNDS && points.length > 1; round++) {
    stress = 0;
    points.forEach((point, at) => {
      let [x, y, total] = [0, 0, 0];
      points.forEach((other, index) => {
        if (other === point) return;
        const wanted = distances[at][index];
        const apart = Math.hypot(point.x - other.x, point.y - other.y) || 1;
        const weight = 1 / (wanted * wanted);
        x += weight * (other.x + (wanted * (point.x - other.x)) / apart);
        y += weight * (other.y + (wanted * (point.y - other.y)) / apart);
        total += weight;
        stress += weight * (apart - wanted) ** 2;
      });
      Object.assign(point, { x: x / total, y: y / total });
    });
  }
  return { points, stress };
}

/** Turn the points so that their longest extent lies along the page's. */
function turnLengthwise(points, wide) {
  const mean = (of) => points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [x, y] = [mean((point) => point.x), mean((point) => point.y)];
  const skew = mean((point) => 2 * (point.x - x) * (point.y - y));
  const flatness = mean((point) => (point.x - x) ** 2 - (point.y - y) ** 2);
  const angle = Math.atan2(skew, flatness) / 2 + (wide ? 0 : Math.PI / 2);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const point of points) [point.x, point.y] = [point.x * cos + point.y * sin, point.y * cos - point.x * sin];
}

function separate(points, boxes, width, height) {
  const within = (value, size, room) => Math.min(Math.max(value, size / 2), room - size / 2);
  for (let round = 0; round < ROUNDS; round++) {
    points.forEach((point, at) => {
      points.slice(0, at).forEach((other, index) => {
        const x = (boxes[at].width + boxes[index].width) / 2 - Math.abs(point.x - other.x);
        const y = (boxes[at].height + boxes[index].height) / 2 - Math.abs(point.y - other.y);
        if (x <= 0 || y <= 0) return;
        const axis = x < y ? "x" : "y";
        const push = (Math.min(x, y) / 2) * (point[axis] < other[axis] ? -1 : 1);
        point[axis] += push;
        other[axis] -= push;
      });
    });
    points.forEach((point, at) => {
      point.x = within(point.x, boxes[at].width, width);
      point.y = within(point.y, boxes[at].height, height);
    });
  }
}

/** Pushing can jam on a narrow page. Move each box that still covers a larger one to the nearest free spot. */
function moveToFreeSpots(points, boxes, width, height) {
  const area = (at) => boxes[at].width * boxes[at].height;
  const placed = [];
  for (const at of [...boxes.keys()].sort((a, b) => area(b) - area(a))) {
    const box = boxes[at];
    const apart = (spot, other, axis, side) =>
      Math.abs(spot[axis] - points[other][axis]) > (box[side] + boxes[other][side]) / 2 - 1;
    const isFree = (spot) => placed.every((to) => apart(spot, to, "x", "width") || apart(spot, to, "y", "height"));
    if (!isFree(points[at])) {
      const spots = [];
      for (let x = box.width / 2; x <= width - box.width / 2; x += SEARCH_STEP) {
        for (let y = box.height / 2; y <= height - box.height / 2; y += SEARCH_STEP) spots.push({ x, y });
      }
      const distance = (spot) => Math.hypot(spot.x - points[at].x, spot.y - points[at].y);
      points[at] = spots.filter(isFree).sort((a, b) => distance(a) - distance(b))[0] ?? points[at];
    }
    placed.push(at);
  }
}
