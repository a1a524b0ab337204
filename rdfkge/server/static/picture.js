// The evidence as a small graph: the subject on the left, the object on the right, and the prediction dashed.
import { element } from "./shared.js";

const WIDTH = 760, LEFT = 100, RIGHT = 660, BASE = 218, TOP = 24;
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

function placed([subject, , object], facts) {
  const nodes = new Map([[object.term, { ...object, x: RIGHT, y: BASE }], [subject.term, { ...subject, x: LEFT, y: BASE }]]);
  const fromLeft = distances(subject.term, object.term, facts), fromRight = distances(object.term, subject.term, facts);
  const columns = new Map();
  for (const end of facts.flatMap(([s, , o]) => [s, o])) {
    if (nodes.has(end.term)) continue;
    const left = fromLeft.get(end.term), right = fromRight.get(end.term);
    const share = left && right ? left / (left + right) : left ? 0.3 : right ? 0.7 : 0.5;
    const column = Math.min(3, Math.max(1, Math.round(share * 4)));
    nodes.set(end.term, { ...end, x: LEFT + ((RIGHT - LEFT) * (column - 2)) / 3 + (RIGHT - LEFT) / 2, isBetween: true });
    columns.set(column, [...(columns.get(column) ?? []), nodes.get(end.term)]);
  }
  for (const [column, own] of columns) {
    const top = TOP + (columns.size > 1 && column !== 2 ? 34 : 0), room = BASE - 56 - top;
    own.forEach((node, place) => (node.y = top + (own.length > 1 ? (room * place) / (own.length - 1) : room / 4)));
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
  const middle = { x: (start[0] + 2 * x + end[0]) / 4, y: (start[1] + 2 * y + end[1]) / 4 };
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
  const edges = [triple, ...facts].map(([s, p, o], place) => {
    const pair = [s.term, o.term].sort().join(" "), before = parallel.get(pair) ?? 0;
    parallel.set(pair, before + 1);
    return edge(nodes.get(s.term), nodes.get(o.term), p.label, 64 * before, place ? "" : "guess");
  });
  const lines = edges.flatMap((parts) => parts.slice(0, 2)), labels = edges.map((parts) => parts[2]);
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${BASE + 24}`);
  svg.replaceChildren(...lines, ...labels, ...[...nodes.values()].map(box));
}
