import { filterByRule, startReview } from "./review.js";
import { $, api, request, warn } from "./shared.js";
import { startSparql } from "./sparql.js";

const TABS = ["review", "overview", "sparql"];

async function showTab() {
  const chosen = TABS.find((name) => location.hash === `#${name}`) ?? TABS[0];
  for (const name of TABS) {
    $(`#${name}-tab`).hidden = name !== chosen;
    $(`nav a[href="#${name}"]`).setAttribute("aria-current", name === chosen);
  }
  // The server's template has escaped all text.
  if (chosen === "overview") $("#overview-tab").innerHTML = await (await request("overview")).text();
}

addEventListener("unhandledrejection", (event) => warn(event.reason.message));
addEventListener("hashchange", showTab);
$("#overview-tab").onclick = ({ target }) => {
  const button = target.closest("[data-rule]");
  if (button) filterByRule(button.dataset.rule, button.textContent);
};
showTab();
api("setup").then((setup) => {
  startReview(setup);
  startSparql(setup);
});
