// A pair for review. Once settled it keeps its place and the focus, so that no second click or key meets the next pair.

import { get } from "./api.js";
import { comparison } from "./comparison.js";
import * as decisions from "./decisions.js";
import { reasonBox } from "./dialogs.js";
import { el, fill } from "./dom.js";
import { sourceText } from "./format.js";
import { action, address, badge, banner } from "./parts.js";
import { may } from "./session.js";

export const KINDS = {
  doubt: ["amber", "An address fitted more than one place, so it founded its own."],
  bridge: ["blue", "An address joined the first, and also fitted the second."],
  twin: ["violet", "The two hold one address, or have come to fit each other."],
  near: ["grey", "The two fell just short of being taken for one place."],
};

// `decided` is told the card and the ids of the clusters that a decision changed.
export function pairCard({ kind, score, record, comparison: listed }, decided) {
  const node = el("section.card", { tabIndex: -1 });
  const reason = Object.assign(reasonBox(), { ariaKeyShortcuts: "r" });
  reason.addEventListener("keydown", ({ key }) => ["Enter", "Escape"].includes(key) && node.focus());
  let now = listed;
  let outcome = null; // what this card decided
  let notice = null;
  const ids = () => [now.first.cluster_id, now.second.cluster_id];

  const compare = () => get("compare", { first: listed.first.cluster_id, second: listed.second.cluster_id });

  async function refresh() {
    now = await compare().catch((error) => {
      if (error.status !== 404) throw error;
      return { ...now, isGone: true };
    });
    draw();
  }

  // This page's own decisions do not make its Undo stale. If the new stamps cannot be had, the old ones err on the safe side.
  async function restamped(seen, changed) {
    const [old, fresh] = await Promise.all([seen, compare().catch(() => null)]);
    const part = (stamps, isChanged) => Object.entries(stamps).filter(([id]) => changed.includes(id) === isChanged);
    return fresh ? Object.fromEntries([...part(old, false), ...part(fresh.seen, true)]) : old;
  }

  function refreshIfAbout(changed) {
    if (!ids().some((id) => changed.includes(id))) return;
    if (!outcome) return refresh();
    outcome.seen = restamped(outcome.seen, changed);
  }

  function button(spec, label, ariaKeyShortcuts, done, decide) {
    async function work() {
      const answer = await decide();
      if (!answer) return;
      const before = ids();
      [outcome, notice] = [done && { done, id: answer.decision_id, seen: restamped(now.seen, before) }, null];
      if (outcome) draw();
      else await refresh();
      node.focus({ preventScroll: true });
      await decided(node, [...before, ...ids()]);
    }
    async function refused(error) {
      [outcome, notice] = [null, banner("warn", "Changed since you saw it", error.message)];
      await refresh();
      node.focus({ preventScroll: true });
    }
    return Object.assign(action(spec, label, work, refused), { ariaKeyShortcuts });
  }

  function merge() {
    // The larger keeps its id, so that the fewest records change.
    const [merged, kept] = now.first.records > now.second.records ? ids().reverse() : ids();
    return decisions.merge(merged, kept, now.seen, reason.value);
  }

  function draw() {
    const focused = node.contains(document.activeElement) && document.activeElement;
    const closed = outcome?.done ?? (now.isGone ? "Erased since" : ids()[0] === ids()[1] ? "One cluster now" : now.kept_apart ? "Kept apart" : null);
    const controls = closed
      ? [outcome && button("button", "Undo", "u", null, () => decisions.undo(outcome.id, outcome.seen)), el("strong.grow", { role: "status" }, closed)]
      : may("mend") && [
          reason,
          button("button", "Keep apart", "a", "Kept apart", () => decisions.keepApart(...ids(), now.seen, reason.value)),
          button("button.primary", "Merge", "m", "Merged", merge),
        ];
    const [tone, meaning] = KINDS[kind];
    const hasVeto = now.fields.some(({ veto }) => veto);
    node.style.minHeight = closed ? `${node.getBoundingClientRect().height}px` : "";
    node.className = `card stack ${closed ? "settled" : "pair"}`;
    fill(
      node,
      el("p.row", badge(tone, kind), el("b", `score ${score.toFixed(2)}`), hasVeto && badge("bad", "veto"), el("span.quiet", meaning)),
      record && el("p.cause", el("span.quiet", "Raised by "), el("code", record.id), " ", address(sourceText(record.source))),
      comparison(now),
      notice,
      controls && el(".row", controls),
    );
    if (focused) (focused.isConnected ? focused : node).focus({ preventScroll: true });
  }

  draw();
  return Object.assign(node, { refreshIfAbout });
}
