import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { candidates, colouredComponents } from "../evidence.js";
import * as format from "../format.js";
import { action, address, badge, banner, card, confirmed, notify, table, tableRow } from "../parts.js";
import { may } from "../session.js";

const [FEW, MANY] = [100, 1000];
const TEXT_FIELDS = ["address", "street", "number", "unit", "postcode", "city", "province", "country"];

// `record` is the one that was searched for: it comes first, with its evidence open.
export async function clusterPage(root, { id = "", record, limit = FEW }) {
  const cluster = await get(`clusters/${encodeURIComponent(id)}?limit=${limit}`);
  const members = record ? [record, ...cluster.members.filter((member) => member.id !== record.id)] : cluster.members;
  const selected = new Set();
  const rows = members.map((member) => memberRow(member, selected));

  const splitOff = action("button", "Split off selected", async () => {
    if (await split(cluster, [...selected])) await clusterPage(root, { id, limit });
  });
  const showMore = action("button.plain", "Show more", () => clusterPage(root, { id, record, limit: MANY }));
  const footer = el("p.row.quiet", `${format.count(members.length)} of ${format.count(cluster.records)}`, limit < MANY && showMore);
  const facts = [format.counted(cluster.records, "record"), format.country(cluster.country)];
  fill(
    root,
    el("header", el("h1", address(cluster.leader)), el("p.quiet", el("code", cluster.cluster_id), ` · ${facts.join(" · ")}`)),
    cluster.merged_ids.includes(id) && banner("blue", "Merged", el("code", id), " now leads to this cluster."),
    card("What the cluster knows", el("span.quiet.small", "as it is compared"), knowledge(cluster)),
    card(
      "Records",
      cluster.records > 1 && may("mend") && splitOff,
      table("Records", ["", "Id", "Text as it was sent", "Unit", ""], rows),
      members.length < cluster.records && footer,
    ),
  );
  if (record) {
    rows[0].classList.add("marked");
    rows[0].querySelector("button").click();
  }
}

function knowledge({ known, merged_ids }) {
  const entries = Object.entries({ ...known, "merged ids": merged_ids }).filter(([, values]) => values.length);
  return el("dl.known", entries.map(([name, values]) => el("", el("dt", name), el("dd", address(values.join(" · "))))));
}

function memberRow(member, selected) {
  const onchange = ({ target }) => (target.checked ? selected.add(member.id) : selected.delete(member.id));
  let details = null;
  const why = action("button.plain", "Why here?", async () => {
    details?.remove();
    details = details ? null : el("tr", el("td", { colSpan: 5 }, await evidence(member)));
    if (details) row.after(details);
  });
  const row = tableRow(
    may("mend") && el("input", { type: "checkbox", ariaLabel: `Select ${member.id}`, onchange }),
    el("code", member.id),
    el(".prose", address(TEXT_FIELDS.flatMap((field) => member.source[field] ?? []).join(", ")), " ", member.pinned && badge("violet", "pinned")),
    member.unit && el("span", { title: member.unit_id }, member.unit),
    why,
  );
  return row;
}

async function evidence(member) {
  const found = await get(`records/${encodeURIComponent(member.id)}/evidence`);
  return el(
    ".stack",
    colouredComponents(found.components),
    member.pinned && el("p", "An operator split this record off, so it stays here whatever the scores."),
    el("p.quiet.small", "Compared with the clusters as they are now, with all that they have learned since."),
    candidates(found.candidates, member.cluster_id, "its cluster"),
  );
}

async function split(cluster, recordIds) {
  if (!recordIds.length) throw new Error("select the records to split off");
  const what = format.counted(recordIds.length, "record");
  const consequence = "They move to one new cluster, and the matcher never moves them back.";
  if (!(await confirmed(`Split off ${what}?`, consequence, "Split"))) return false;
  const [{ cluster_id }] = await post("split", { cluster_id: cluster.cluster_id, record_ids: recordIds });
  notify("good", "Split", [`${what} moved to `, el("a", { href: `#/cluster/${cluster_id}` }, "a new cluster")]);
  return true;
}
