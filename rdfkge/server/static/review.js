// The queue. A decision shows at once and is saved behind the scenes, in order; one that fails comes back.
import { draw } from "./picture.js";
import { $, api, element, linked, number, percent, warn } from "./shared.js";
import { describe } from "./sparql.js";

const KEYS = { a: "accept", y: "accept", r: "reject", n: "reject", s: "skip", u: "undo", z: "undo" };
const MARKS = { accepted: "✓", rejected: "✗", skipped: "→" };
const REFRESH_AFTER = 5, DONE_SHOWN = 5, NEXT_SHOWN = 9;

let queue = [], matching = 0, sinceRefresh = 0, latestFetch = 0, isLoading = true, note = null;
let saving = Promise.resolve(), unsaved = 0;
const done = [], passed = new Set();
const filters = $("#filters").elements;

const iriOf = (part) => part.term.slice(1, -1);
const sentence = ({ triple }) => triple.flatMap((part, place) => [element("bdi", { class: place === 1 ? "quiet" : "" }, part.label), " "]);

/** Each label keeps its own direction, so that right-to-left names do not reorder the sentence. */
function isolated(text, labels) {
  const escaped = labels.filter(Boolean).sort((a, b) => b.length - a.length).map((label) => label.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.split(new RegExp(`(${escaped.join("|")})`)).map((part, place) => (place % 2 ? element("bdi", {}, part) : part));
}

function showProgress({ accepted, rejected, open }) {
  $("#progress").textContent = `${number(accepted)} accepted · ${number(rejected)} rejected · ${number(open)} open`;
}

function showQuestion(question) {
  const [s, p, o] = question.triple;
  $("#claim").replaceChildren(linked(iriOf(s), s.label), " ", element("span", { class: "predicate" }, linked(iriOf(p), p.label)), " ", linked(iriOf(o), o.label));
  $("#confidence b").textContent = percent(question.confidence);
  const moved = percent(question.confidence) !== percent(question.published);
  $("#confidence span").textContent = moved ? `${percent(question.published)} at the sync` : "confidence";
  draw($("#picture"), question.triple, question.evidence);
  const labels = [question.triple, ...question.evidence].flat().map((part) => part.label);
  const reasons = question.reason.split(/(?<=cases\)\.) (?=Also because|It also rests|Against it)/);
  $("#reasons").replaceChildren(...reasons.map((reason) => {
    const [, facts, rule] = reason.match(/^(.*) \((rule “.*”, [^“”]*)\)\.$/s) ?? [null, reason, ""];
    const parts = isolated(rule ? `${facts}.` : facts, labels);
    return element("li", {}, ...parts, element("small", { class: "quiet" }, ...isolated(rule, labels)));
  }));
  const link = (click, ...text) => element("button", { class: "link", click }, ...text);
  $("#more").replaceChildren(
    ...[s, o].map((part) => link(() => describe(part.term), "Facts about ", element("bdi", {}, part.label))),
    ...question.rules.slice(0, 1).map((rule) => link(() => filterByRule(rule.id, rule.text), "More by this rule")),
  );
}

function show() {
  $("#question").hidden = !queue.length;
  $("#empty").hidden = Boolean(queue.length);
  const skipped = done.filter((step) => step.verdict === "skipped").length;
  const nothing = note ?? `Nothing is left to review here.${skipped ? " Reload the page to see the skipped ones again." : ""}`;
  $("#empty").textContent = isLoading ? "Loading…" : nothing;
  if (queue.length) showQuestion(queue[0]);
  $("#matching").textContent = `${number(matching)} match`;
  $("#next").replaceChildren(...queue.slice(1, 1 + NEXT_SHOWN).map((question) => {
    const click = () => { queue = [question, ...queue.filter((other) => other !== question)]; show(); };
    return element("li", {}, element("span", { class: "mark" }, percent(question.confidence)), element("button", { class: "link", click }, ...sentence(question)));
  }));
  $("#done").replaceChildren(...done.slice(-DONE_SHOWN).reverse().map(({ question, verdict }) =>
    element("li", {}, element("span", { class: `mark ${verdict}`, title: verdict }, MARKS[verdict]), element("span", {}, ...sentence(question)))));
  $("#undo").disabled = !done.length;
}

/** The question on show stays, unless the filters have changed. */
async function refresh(keepsCurrent) {
  const mine = ++latestFetch, share = (input, otherwise) => (input.value === "" ? otherwise : input.value / 100);
  [sinceRefresh, isLoading] = [0, true];
  if (!keepsCurrent) queue = [];
  await saving;
  try {
    const answer = await api("queue", {
      ...Object.fromEntries(["order", "predicate", "rule", "entity"].map((name) => [name, filters[name].value])),
      lowest: share(filters.lowest, 0),
      highest: share(filters.highest, 1),
      skipping: done.filter((step) => step.verdict === "skipped").map((step) => step.question.key),
    });
    if (mine !== latestFetch) return;
    const current = queue.slice(0, 1);
    queue = [...current, ...answer.questions.filter(({ key }) => !passed.has(key) && key !== current[0]?.key)];
    matching = answer.matching;
    showProgress(answer);
  } catch (error) {
    warn(error.message);
  }
  isLoading = false;
  show();
}

function save(question, verdict, takeBack) {
  unsaved += 1;
  saving = saving.then(async () => {
    try {
      const answer = await api("decide", { key: question.key, verdict, reviewer: $("#reviewer").value });
      showProgress(answer);
      warn(answer.sent ? null : "Saved in the workdir. The store has not taken it yet, and will get it later.");
    } catch (error) {
      warn(`Not saved: ${error.message}`);
      takeBack();
      show();
    }
    unsaved -= 1;
  });
}

function record(step) {
  done.push(step);
  passed.add(step.question.key);
  queue = queue.filter(({ key }) => key !== step.question.key);
  matching -= step.verdict !== "skipped";
}

function bringBack(step) {
  if (!done.includes(step)) return;
  done.splice(done.indexOf(step), 1);
  passed.delete(step.question.key);
  queue.unshift(step.question);
  matching += step.verdict !== "skipped";
}

function decide(verdict) {
  if (!queue.length) return;
  const step = { question: queue[0], verdict };
  record(step);
  if (verdict !== "skipped") save(step.question, verdict, () => bringBack(step));
  if (++sinceRefresh >= REFRESH_AFTER || !queue.length) refresh(true);
  show();
}

function undo() {
  const step = done.at(-1);
  bringBack(step);
  if (step.verdict !== "skipped") save(step.question, "undone", () => record(step));
  show();
}

export function filterByRule(id, text) {
  if (![...filters.rule.options].some((option) => option.value === id)) filters.rule.append(new Option(text, id));
  filters.rule.value = id;
  location.hash = "review";
  refresh(false);
}

export function startReview(setup) {
  note = setup.note;
  filters.predicate.append(...setup.predicates.map(({ iri, label, count }) => new Option(`${label} (${number(count)})`, iri)));
  filters.rule.append(...setup.rules.map(({ id, text, count }) => new Option(`${text} (${number(count)})`, id)));
  $("#reviewer").value = localStorage.getItem("reviewer") || setup.reviewer;
  $("#reviewer").onchange = ({ target }) => { localStorage.setItem("reviewer", target.value); target.blur(); };
  $("#filters").onsubmit = (event) => event.preventDefault();
  // The keys are for deciding again as soon as a filter is set.
  $("#filters").onchange = ({ target }) => { target.blur(); refresh(false); };
  $("#accept").onclick = () => decide("accepted");
  $("#reject").onclick = () => decide("rejected");
  $("#skip").onclick = () => decide("skipped");
  $("#undo").onclick = undo;
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select, textarea"), button = KEYS[event.key.toLowerCase()];
    if (!button || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || $("#review-tab").hidden) return;
    $(`#${button}`).click();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  refresh(false);
}
