import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { count, counted, percent } from "../format.js";
import { filter, pagedList } from "../paging.js";
import { KINDS, pairCard } from "../pair-card.js";
import { card, heading, textBox } from "../parts.js";
import { may } from "../session.js";

const ORDERS = { likeliest: "The likeliest first", instructive: "Most to learn from" };
const MOVES = { j: "nextElementSibling", k: "previousElementSibling" };
const KEYS = { j: "next", k: "previous" };
const MENDING_KEYS = { m: "merge", a: "keep apart", r: "reason", u: "undo" };

export async function reviewPage(root, { draft }) {
  const [cards, estimate] = [el(".stack"), el("p.estimate", { role: "status" })];
  const list = pagedList(cards, {
    async load(after) {
      const { pairs, cursor } = await post("pairs", { order: draft.order, kind: draft.kind || null, text: draft.text, after });
      return { items: pairs, cursor };
    },
    keyOf: ({ comparison }) => Object.keys(comparison.seen).sort().join(),
    draw: (pair) => pairCard(pair, decided),
    summary: (shown) => (shown ? counted(shown, "pair") : "Nothing to review"),
  });
  async function showEstimate() {
    const found = await get("accuracy").catch((error) => error);
    fill(estimate, found.message ?? (found.pending ? `Counting ${counted(found.pending, "more label")}` : accuracy(found)));
    if (found.pending && root.isConnected) await showEstimate();
  }

  // Other cards may show the same clusters.
  function decided(source, clusterIds) {
    showEstimate();
    return Promise.all([...cards.children].filter((one) => one !== source).map((one) => one.refreshIfAbout(clusterIds)));
  }

  cards.onkeydown = (event) => {
    const current = event.target.closest(".stack > section");
    if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = current.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (!(control || MOVES[event.key])) return;
    event.preventDefault();
    if (control?.matches("input")) control.focus();
    else if (control) event.repeat || control.click();
    else if (current[MOVES[event.key]]) reveal(current[MOVES[event.key]]);
    else if (event.key === "j") list.footer.querySelector("button:not([hidden])")?.click();
  };

  const kinds = { "": "Every kind", ...Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, kind])) };
  const filters = { order: choice("Order", ORDERS), kind: choice("Kind", kinds), text: textBox("input.grow", "Filter pairs", "Filter by street, town or postcode") };
  const keys = Object.entries({ ...KEYS, ...(may("mend") && MENDING_KEYS) });
  fill(
    root,
    heading("Review", "Pairs of clusters that may be one place. The matcher never merges them by itself."),
    card("Estimated accuracy", null, estimate),
    el(".row", Object.entries(filters).map(([name, control]) => filter(control, draft, name, list.restart))),
    el("p.row.keys.quiet.small", keys.map(([key, does]) => el("span", el("kbd", key), ` ${does}`))),
    cards,
    list.footer,
  );
  await list.restart();
  if (!document.activeElement.matches("input, select")) cards.firstChild?.focus({ preventScroll: true });
  await showEstimate();
}

function reveal(node) {
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block: "nearest" });
}

function choice(ariaLabel, options) {
  return el("select", { ariaLabel }, Object.entries(options).map(([value, text]) => el("option", { value }, text)));
}

function accuracy({ same, different, needed, measures }) {
  const tune = el("code", "sameplace tune --state …");
  const advice = Math.min(same, different) < needed ? [tune, ` needs ${needed} of each.`] : [tune, " can learn from them."];
  if (!measures) return ["No labels yet. Each merge labels a pair as the same, and each keep-apart as different. ", advice];
  const share = (name, whole, kind) => {
    const range = measures.intervals[`${name}_percent`].map((bound) => percent(bound / 100));
    return [el("b", `${count(measures[name])} of ${count(whole)}`), ` ${kind} pairs`, whole > 0 && el("span.quiet", ` (95% interval ${range.join(" to ")})`)];
  };
  return [
    `${counted(same + different, "label")}: judging each pair alone, the matcher agrees with `,
    el("b", percent(1 - (measures.wrongly_merged + measures.split_off) / (same + different))),
    ". It would join ",
    share("wrongly_merged", different, "different"),
    " and miss ",
    share("split_off", same, "same"),
    ". These are its hardest cases, and no sample of the store. ",
    advice,
  ];
}
