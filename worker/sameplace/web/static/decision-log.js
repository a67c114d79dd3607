// A cluster's decisions, the newest first.

import { get } from "./api.js";
import { el } from "./dom.js";
import { counted, dateAndTime } from "./format.js";
import { pagedList } from "./paging.js";
import { address, badge } from "./parts.js";

const PAGE = 20;
const IDS_SHOWN = 5;
// What was done, and the word between the two clusters.
const WORDS = {
  merge: ["Merged", "into"],
  split: ["Split off from", "to"],
  move: ["Moved from", "to"],
  keep_apart: ["Kept apart", "and"],
  erase: ["Erased from"],
  unmerge: ["Unmerged from", "back to"],
  undo_split: ["Undid a split, from", "back to"],
  undo_move: ["Undid a move, from", "back to"],
  undo_keep_apart: ["No longer kept apart", "and"],
};

export const whoAndWhy = ({ actor, time, reason }) => [actor && [address(actor), ", "], dateAndTime(time), reason && [": ", el("q", address(reason))]];

// `undoButton` makes an entry's button, if the caller may have one.
export function decisionLog(cluster, undoButton) {
  const body = el("ol.log");
  const list = pagedList(body, {
    async load(after) {
      const entries = await get("decisions", { cluster, after, limit: PAGE + 1 });
      return { items: entries.slice(0, PAGE), cursor: entries[PAGE] && entries[PAGE - 1].id };
    },
    keyOf: (entry) => entry.id,
    draw: (entry) => logEntry(entry, cluster, undoButton),
    summary: (count) => (count ? counted(count, "decision") : "No operator has changed this cluster"),
  });
  return { nodes: [body, list.footer], load: list.restart };
}

function logEntry(entry, ownId, undoButton) {
  const [done, between] = WORDS[entry.decision];
  const name = (id) => (id === ownId ? "this cluster" : el("a", { href: `#/cluster/${id}` }, el("code", id)));
  const ids = entry.record_ids.slice(0, IDS_SHOWN);
  const records = entry.records > 0 && el("p.small", counted(entry.records, "record"), ids.length > 0 && [": ", el("code", ids.join(", ")), ids.length < entry.records && " …"]);
  return el(
    "li.row.spread",
    el(".grow", el("p", el("b", done), " ", name(entry.cluster_id), between && [` ${between} `, name(entry.other_cluster_id)]), records, el("p.quiet.small", whoAndWhy(entry))),
    entry.undone_by ? badge("grey", "undone") : entry.decision !== "erase" && undoButton(entry),
  );
}
