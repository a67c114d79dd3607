// An operator's decisions. Each gives its first answer, or null for Cancel.
// `seen` holds the stamps of the clusters as the page shows them, or a promise of them: the server refuses a decision if they are stale.

import { STALE, get, post } from "./api.js";
import { fieldTable } from "./comparison.js";
import { chooseCluster, confirmed } from "./dialogs.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { address } from "./parts.js";

const named = (cluster) => el("b", address(cluster.address));
const stale = (message) => Object.assign(new Error(message), { status: STALE });

export async function merge(mergedId, keptId, seen, typed) {
  const now = await get("compare", { first: mergedId, second: keptId });
  const { first: merged, second: kept } = now;
  if (merged.cluster_id !== mergedId || kept.cluster_id !== keptId) throw stale("one of the two has been merged since you saw it");
  const { records, vetoes, kept_apart } = await get("merge-preview", { merged: mergedId, kept: keptId });
  const warnings = vetoes.map(({ note, ours, theirs }) => ["Veto", [note, ours && theirs.length > 0 && [": ", address(ours), " against ", address(theirs.join(" · "))]]]);
  if (kept_apart) warnings.push(["Kept apart", "An operator has decided that these are two places."]);
  const consequence = el("p", `${counted(records, "record")} of `, named(merged), " will move to ", named(kept), ", which keeps its id.");
  const dialog = { question: "Merge these clusters?", body: [consequence, fieldTable(now, ["Moves", "Stays"])], verb: "Merge", warnings, reason: typed };
  return decide(dialog, "merge", { merged: mergedId, kept: keptId, seen: { ...now.seen, ...seen } });
}

export async function mergeIntoAnother(cluster, seen) {
  const keptId = await chooseCluster("Merge into which cluster?", cluster.cluster_id);
  return keptId && merge(cluster.cluster_id, keptId, seen);
}

export function keepApart(first, second, seen, reason) {
  return post("keep-apart", { first, second, seen, reason });
}

export function split(cluster, record_ids, seen) {
  const body = el("p", "They move to one new cluster, and the matcher never moves them back.");
  const dialog = { question: `Split off ${counted(record_ids.length, "record")}?`, body, verb: "Split" };
  return decide(dialog, "split", { cluster_id: cluster.cluster_id, record_ids, seen });
}

export async function move(cluster, record_ids, seen) {
  if (record_ids.length >= cluster.records + cluster.kept_addresses) return mergeIntoAnother(cluster, seen);
  const what = counted(record_ids.length, "record");
  const to = await chooseCluster(`Move ${what} to which cluster?`, cluster.cluster_id);
  if (!to) return null;
  const now = await get("compare", { first: cluster.cluster_id, second: to });
  const body = el("p", "They move to ", named(now.second), ", and the matcher never moves them back.");
  return decide({ question: `Move ${what}?`, body, verb: "Move" }, "move", { record_ids, to: now.second.cluster_id, seen: { ...now.seen, ...seen } });
}

export function erase(record_ids, seen) {
  const body = el("p", "Their text leaves the store, with any further rows of the same ids. ", el("b", "This cannot be undone."));
  const dialog = { question: `Erase ${counted(record_ids.length, "record")}?`, body, verb: "Erase", tone: "danger" };
  return decide(dialog, "erase", { record_ids, seen });
}

export function unmerge(merged, seen) {
  const body = el("p", "The cluster ", el("code", merged), " gets its records back, and its ids mean what they meant before.");
  return decide({ question: "Unmerge this cluster?", body, verb: "Unmerge" }, "unmerge", { merged, seen });
}

export function undo(decision_id, seen) {
  const body = el("p", "The log keeps both the decision and its undoing.");
  return decide({ question: "Undo this decision?", body, verb: "Undo" }, "undo", { decision_id, seen });
}

async function decide(dialog, path, order) {
  const reason = await confirmed(dialog);
  if (reason === null) return null;
  const [answer] = await post(path, { ...order, seen: await order.seen, reason });
  if (!answer) throw stale("it had been done already");
  return answer;
}
