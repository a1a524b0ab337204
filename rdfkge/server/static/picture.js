// The evidence as a small graph: the subject on the left, the object on the right, and the prediction dashed.
import { element } from "./shared.js";

const WIDTH = 760, LEFT = 100, RIGHT = 660, COLUMN = 190, BASE = 108, RISE = 88;
const NODE_HEIGHT = 28, LETTER = 7.2, LONGEST = 22;

const shortened = (text) => ([...text].length > LONGEST ? `${[...text].slice(0, LONGEST - 1).join("")}…` : text);

/** Steps from one end, not passing through the other. */
function distances(start, barrier, facts) {
  const found = new Map([[start, 0]]);
  for (const [term, distance] of found) {
    if (term === barrier) continue;
    for (const [s, , o] of facts) {
      const other = s.term === term ? o.term : o.term === term ? s.term : null;
      if (other && !found.has(other)) found.set(other, distance + 1);
    }
  }
  return found;
}

/** One chain of evidence goes above the prediction and one below. The text has the rest. */
function placed([subject, , object], facts) {
  const nodes = new Map([[object.term, { ...object, x: RIGHT, y: BASE }], [subject.term, { ...subject, x: LEFT, y: BASE }]]);
  const fromLeft = distances(subject.term, object.term, facts), fromRight = distances(object.term, subject.term, facts);
  const freeRows = [BASE - RISE, BASE + RISE];
  for (const [end, other] of facts.flatMap(([s, , o]) => [[s, o], [o, s]])) {
    if (nodes.has(end.term)) continue;
    const left = fromLeft.get(end.term), right = fromRight.get(end.term);
    const share = left && right ? left / (left + right) : left ? 0.25 + 0.25 * (left > 1) : 0.75;
    const x = WIDTH / 2 + COLUMN * Math.min(1, Math.max(-1, Math.round(share * 4) - 2));
    const y = nodes.get(other.term)?.isBetween ? nodes.get(other.term).y : freeRows.shift();
    if (y && ![...nodes.values()].some((node) => node.x === x && node.y === y)) nodes.set(end.term, { ...end, x, y, isBetween: true });
  }
  for (const node of nodes.values()) node.width = [...shortened(node.label)].length * LETTER + 22;
  return nodes;
}

/** Where a line from the middle of a node towards a point leaves its box. */
function rim(node, x, y) {
  const share = Math.min((node.width / 2 + 3) / Math.abs(x - node.x), (NODE_HEIGHT / 2 + 3) / Math.abs(y - node.y));
  return [node.x + (x - node.x) * share, node.y + (y - node.y) * share];
}

function edge(from, to, label, bend, kind) {
  const x = (from.x + to.x) / 2, y = (from.y + to.y) / 2 - bend - (from === to ? 70 : 0);
  const [start, end] = [rim(from, x - 20 * (from === to), y), rim(to, x + 20 * (from === to), y)];
  const angle = (Math.atan2(end[1] - y, end[0] - x) * 180) / Math.PI;
  // A line that crosses the prediction has its label out of the way, on the lower part.
  const t = (from.y - BASE) * (to.y - BASE) >= 0 ? 0.5 : from.y > BASE ? 0.22 : 0.78;
  const along = (first, control, last) => (1 - t) ** 2 * first + 2 * t * (1 - t) * control + t ** 2 * last;
  const middle = { x: along(start[0], x, end[0]), y: along(start[1], y, end[1]) };
  return [
    element("svg:path", { class: `edge ${kind}`, d: `M${start}Q${x} ${y} ${end}` }),
    element("svg:path", { class: `arrow ${kind}`, d: "M0 0-9-4v8z", transform: `translate(${end}) rotate(${angle})` }),
    element("svg:text", { class: `on-edge ${kind}`, ...middle }, shortened(label)),
  ];
}

function box(node) {
  const frame = { x: node.x - node.width / 2, y: node.y - NODE_HEIGHT / 2, width: node.width, height: NODE_HEIGHT, rx: 14 };
  return element(
    "svg:g",
    { class: node.isBetween ? "node" : "node end" },
    element("svg:title", {}, node.label),
    element("svg:rect", frame),
    element("svg:text", { x: node.x, y: node.y }, shortened(node.label)),
  );
}

export function draw(svg, triple, facts) {
  const nodes = placed(triple, facts), parallel = new Map();
  const drawn = facts.filter(([s, , o]) => nodes.has(s.term) && nodes.has(o.term));
  const edges = [triple, ...drawn].map(([s, p, o], place) => {
    const pair = [s.term, o.term].sort().join(" "), before = parallel.get(pair) ?? 0;
    parallel.set(pair, before + 1);
    return edge(nodes.get(s.term), nodes.get(o.term), p.label, (before % 2 ? 64 : -64) * Math.ceil(before / 2), place ? "" : "guess");
  });
  const lines = edges.flatMap((parts) => parts.slice(0, 2)), labels = edges.map((parts) => parts[2]);
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${2 * BASE}`);
  svg.replaceChildren(...lines, ...labels, ...[...nodes.values()].map(box));
}
