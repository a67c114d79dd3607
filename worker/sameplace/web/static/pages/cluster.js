import { get } from "../api.js";
import { decisionLog } from "../decision-log.js";
import * as decisions from "../decisions.js";
import { el, fill } from "../dom.js";
import * as format from "../format.js";
import { action, address, banner, card, notify } from "../parts.js";
import { recordTable } from "../records.js";
import { may } from "../session.js";

const MOST_MERGED_IDS = 20;

// `id` is a cluster's, a unit's or a merged one.
export async function clusterPage(root, { id = "", record, draft }) {
  const path = `clusters/${encodeURIComponent(id)}`;
  const [cluster, entries] = await Promise.all([get(path, { limit: 0 }), get(`${path}/register`).catch((error) => error)]);
  const records = recordTable(cluster, record, draft, showSelection);

  // After a decision, and after a refusal of a stale one, the page shows the cluster as it is now.
  const reload = () => clusterPage(root, { id, draft }).catch((error) => fill(root, banner("grey", "Nothing is left to show", error.message)));
  function decision(spec, label, done, decide) {
    async function work() {
      const answer = await decide(records.seen, [...records.selected]);
      if (!answer) return;
      const isElsewhere = answer.cluster_id && answer.cluster_id !== cluster.cluster_id;
      notify("good", done, isElsewhere && el("a", { href: `#/cluster/${answer.cluster_id}` }, "Show the other cluster"));
      await reload();
    }
    return may("mend") && action(spec, label, work, reload);
  }
  const selection = el("span.quiet", { role: "status" });
  const tools = [
    cluster.records + cluster.kept_addresses > 1 && decision("button", "Split off selected", "Split", (seen, ids) => decisions.split(cluster, ids, seen)),
    decision("button", "Move…", "Moved", (seen, ids) => decisions.move(cluster, ids, seen)),
    decision("button", "Erase…", "Erased", (seen, ids) => decisions.erase(ids, seen)),
  ].filter(Boolean);
  function showSelection() {
    fill(selection, records.selected.size > 0 && `${format.count(records.selected.size)} selected`);
    for (const tool of tools) tool.disabled = !records.selected.size;
  }
  const undoButton = (entry) => decision("button", "Undo", "Undone", (seen) => decisions.undo(entry.id, seen));
  const unmergeButton = (merged) => decision("button.plain", "Unmerge", "Unmerged", (seen) => decisions.unmerge(merged, seen));
  const log = decisionLog(cluster.cluster_id, undoButton);
  await Promise.all([records.load(), log.load()]);

  showSelection();
  fill(
    root,
    el("header.row.spread", title(cluster), decision("button", "Merge into…", "Merged", (seen) => decisions.mergeIntoAnother(cluster, seen))),
    id.toLowerCase() !== (cluster.unit_id ?? cluster.cluster_id) && banner("blue", "Merged", el("code", id), ` now leads to this ${cluster.unit_id ? "unit" : "cluster"}.`),
    cluster.unit_id && unitBanner(cluster, records.unit),
    card("What the cluster knows", el("span.quiet.small", "as it is compared"), facts(cluster.known)),
    registerCard(entries),
    card("Records", null, el(".row.tools", records.box, selection, tools), records.nodes),
    cluster.merged_ids.length > 0 && card("Merged ids", null, mergedIds(cluster.merged_ids, unmergeButton)),
    card("Decisions", null, log.nodes),
  );
}

function title(cluster) {
  const details = [format.counted(cluster.records, "record"), format.country(cluster.country)];
  return el("", el("h1", address(cluster.address)), el("p.quiet", el("code", cluster.cluster_id), ` · ${details.join(" · ")}`));
}

function unitBanner({ unit_id, cluster_id }, name) {
  return banner("violet", ["Unit", name && [": ", address(name)]], el("code", unit_id), " · ", el("a", { href: `#/cluster/${cluster_id}` }, "Show the whole place"));
}

function facts(values) {
  const entries = Object.entries(values).filter(([, value]) => value.length);
  return el("dl.known", entries.map(([name, value]) => el("", el("dt", name), el("dd", address([value].flat().join(" · "))))));
}

// A register that is lost is no reason to hide the cluster.
function registerCard(entries) {
  if (entries instanceof Error) return banner("warn", "Cannot read the register", entries.message);
  const entry = ({ register_id, address, columns }) => el(".row.entry", facts({ "register id": register_id, address }), facts(columns));
  return entries.length > 0 && card("In the register", null, el(".stack", entries.map(entry)));
}

function mergedIds(ids, unmergeButton) {
  const rest = ids.length - MOST_MERGED_IDS;
  return el("ul.known", ids.slice(-MOST_MERGED_IDS).map((id) => el("li.row", el("code", id), unmergeButton(id))), rest > 0 && el("li.quiet", `and ${rest} earlier ones`));
}
