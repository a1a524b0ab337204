import { $, element, linked, number, request } from "./shared.js";

const ROWS_SHOWN = 500;
let latestRun = 0;

function cell(term) {
  if (!term) return "";
  if (term.type === "uri") return linked(term.value, term.value);
  return element("bdi", {}, term.type === "triple" ? Object.values(term.value).map((part) => part.value).join(" ") : term.value);
}

function table({ head, results }) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((content) => element(tag, {}, content)));
  const rows = results.bindings.slice(0, ROWS_SHOWN).map((own) => row("td", head.vars.map((name) => cell(own[name]))));
  return element("table", {}, row("th", head.vars), ...rows);
}

async function run() {
  const mine = ++latestRun, start = performance.now();
  let shown, outcome = "";
  $("#outcome").textContent = "Running…";
  try {
    const headers = { "Content-Type": "application/sparql-query", Accept: "application/sparql-results+json, text/turtle" };
    const response = await request("sparql", { method: "POST", headers, body: $("#query").value });
    const answer = response.headers.get("Content-Type").includes("json") ? await response.json() : await response.text();
    shown = answer.results ? table(answer) : element("pre", {}, String(answer.boolean ?? answer).slice(0, 200_000));
    const size = answer.results?.bindings.length, part = size > ROWS_SHOWN ? `, of which ${ROWS_SHOWN} are shown,` : "";
    outcome = `${size === undefined ? "Done" : `${number(size)} rows${part}`} in ${Math.round(performance.now() - start)} ms`;
  } catch (error) {
    shown = element("pre", { class: "rejected" }, error.message);
  }
  if (mine !== latestRun) return;
  $("#outcome").textContent = outcome;
  $("#answer").replaceChildren(shown);
}

export function describe(term) {
  $("#query").value = `SELECT ?predicate ?object ?label WHERE {\n  ${term} ?predicate ?object .\n  OPTIONAL { ?object rdfs:label ?label }\n} ORDER BY ?predicate LIMIT ${ROWS_SHOWN}\n`;
  $("#named").value = "";
  location.hash = "sparql";
  run();
}

export function startSparql({ queries }) {
  $("#named").append(...Object.keys(queries).map((name) => new Option(name)));
  $("#named").value = "top";
  $("#query").value = queries.top;
  $("#named").onchange = ({ target }) => { $("#query").value = queries[target.value]; run(); };
  $("#run").onclick = run;
  $("#query").onkeydown = (event) => { if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run(); };
}
