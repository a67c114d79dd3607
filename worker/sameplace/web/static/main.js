// Shows the page that the URL's fragment names. Addresses never go there, so they stay out of the history.

import { post } from "./api.js";
import { el, fill } from "./dom.js";
import { clusterPage } from "./pages/cluster.js";
import { deadLettersPage } from "./pages/dead-letters.js";
import { overviewPage } from "./pages/overview.js";
import { placesPage } from "./pages/places.js";
import { reviewPage } from "./pages/review.js";
import { signInPage } from "./pages/sign-in.js";
import { tryPage } from "./pages/try.js";
import { banner, notify } from "./parts.js";
import { identify, setCaller } from "./session.js";

const PAGES = new Map([
  ["overview", overviewPage],
  ["try", tryPage],
  ["places", placesPage],
  ["cluster", clusterPage],
  ["review", reviewPage],
  ["dead-letters", deadLettersPage],
]);

// What was typed on each entry of the history, for Back. Only its key is in the history, which browsers write to disk.
const drafts = new Map();

// Each page gets a root of its own, so a late reply to a page that was left is drawn nowhere.
async function show(page, options) {
  const root = el(".stack");
  document.querySelector("dialog")?.close();
  fill(document.querySelector("main"), root);
  try {
    await page(root, options);
  } catch (error) {
    fill(root, banner("bad", "Cannot show this page", error.message));
  }
}

function draftOfThisEntry(initial = {}) {
  if (!history.state) history.replaceState(`${Date.now()} ${Math.random()}`, "");
  if (!drafts.has(history.state)) drafts.set(history.state, initial);
  return drafts.get(history.state);
}

function route(options = {}) {
  const [, asked, id] = location.hash.split("/");
  const name = PAGES.has(asked) ? asked : "overview";
  for (const link of document.querySelectorAll(".bar nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  const page = (root, given) => identify().then(() => PAGES.get(name)(root, given));
  show(page, { id, ...options, draft: draftOfThisEntry(options.draft) });
}

function go(hash, options) {
  history.pushState(null, "", hash);
  route(options);
}

async function search(text) {
  const { cluster_id, record, id, clusters } = await post("find", { text });
  if (clusters.length > 1) go("#/places", { draft: { found: clusters } });
  else if (cluster_id) go(`#/cluster/${id ?? cluster_id}`, { record });
  else go("#/try", { draft: { text: record ? "" : text, record, searched: !record } });
}

function askForToken() {
  if (document.querySelector("main input[type=password]")) return; // several requests were refused at once
  const interrupts = document.body.classList.contains("signed-in");
  setCaller(null);
  show(signInPage, { done: route, interrupts });
}

document.querySelector("#search").onsubmit = (event) => {
  event.preventDefault();
  search(event.target.elements.text.value).catch((error) => notify("bad", "Cannot search", error.message));
};
// The second click of a double click, or a held Enter, would meet whatever the first has put there.
const ignore = (event) => {
  event.preventDefault();
  event.stopPropagation();
};
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && ignore(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
// Not `hashchange`: two searches in a row make two entries with one fragment.
addEventListener("popstate", () => route());
addEventListener("tokenneeded", askForToken);
route();
