// A cluster's records: filtered, paged, ticked, and asked why they are there.

import { get, post } from "./api.js";
import { whoAndWhy } from "./decision-log.js";
import { el } from "./dom.js";
import { candidates, colouredComponents } from "./evidence.js";
import { count, counted, sourceText } from "./format.js";
import { filter, pagedList } from "./paging.js";
import { action, address, badge, banner, table, tableRow, textBox } from "./parts.js";
import { may } from "./session.js";

// `record` is the one that was searched for: it comes first, with its evidence open. `ticked` hears of each change.
export function recordTable(cluster, record, draft, ticked) {
  const selected = new Set();
  const frame = table("Records", ["", "Id", "Text as it was sent", "Unit", ""], [], "records");
  const self = { selected, seen: null, unit: null };
  function tick(id, isOn) {
    selected[isOn ? "add" : "delete"](id);
    ticked();
  }
  const list = pagedList(frame.querySelector("tbody"), {
    async load(after) {
      const { members, cursor, seen } = await post("members", { id: cluster.unit_id ?? cluster.cluster_id, text: draft.text, after });
      self.seen ??= seen;
      self.unit ??= members[0]?.unit;
      return { items: record && !draft.text ? [record, ...members] : members, cursor };
    },
    keyOf: (member) => member.id,
    draw: (member) => memberRow(member, member === record, selected.has(member.id), tick),
    summary: (shown) => `${count(shown)} of ${counted(cluster.records, "record")}`,
  });
  const box = filter(textBox("input.grow", "Filter records", "Filter by id or text"), draft, "text", list.restart);
  return Object.assign(self, { box, nodes: [frame, list.footer], load: list.restart });
}

function memberRow(member, isSought, checked, tick) {
  let details = null;
  const why = action("button.plain", "Why here?", async () => {
    details?.remove();
    details = details ? null : el("tr.details", el("td", { colSpan: 5 }, await evidence(member)));
    if (details) row.after(details);
    why.ariaExpanded = details !== null;
  });
  const onchange = ({ target }) => tick(member.id, target.checked);
  const row = tableRow(
    may("mend") && el("input", { type: "checkbox", ariaLabel: `Select ${member.id}`, checked, onchange }),
    el("code", member.id),
    el(".prose", address(sourceText(member.source)), " ", member.pinned && badge("violet", "pinned")),
    member.unit && el("a", { href: `#/cluster/${member.unit_id}` }, address(member.unit)),
    why,
  );
  row.classList.toggle("marked", isSought);
  if (isSought) why.click();
  return row;
}

async function evidence(member) {
  const found = await get(`records/${encodeURIComponent(member.id)}/evidence`);
  return el(
    ".stack",
    banner(found.score === null ? "violet" : "teal", "Why here", found.reason, found.decision && [" · ", whoAndWhy(found.decision)]),
    colouredComponents(found.components),
    el("p.quiet.small", "Compared with the clusters as they are now, with all that they have learned since."),
    candidates(found.candidates, found.cluster_id, found.candidates[0]?.leader === found.leader ? "its cluster" : "its part of the cluster"),
  );
}
