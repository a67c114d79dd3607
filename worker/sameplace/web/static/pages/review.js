import { get, post } from "../api.js";
import { el, fill } from "../dom.js";
import { counted } from "../format.js";
import { action, address, badge, clusterLink, confirmed, empty, heading, notify } from "../parts.js";
import { may } from "../session.js";

const MOST_PAIRS = 50;
const KINDS = {
  doubt: ["amber", "An address fitted more than one place, so it founded its own."],
  bridge: ["blue", "An address joined the first, and also fitted the second."],
  twin: ["violet", "One place may have been founded twice while the store was recovering."],
  near: ["grey", "The two fell just short of being taken for one place."],
};

export async function reviewPage(root) {
  const pairs = await get(`review?limit=${MOST_PAIRS}`);
  const refresh = () => reviewPage(root);
  fill(
    root,
    heading("Review", "Pairs of clusters that may be one place, the likeliest first. The matcher never merges them by itself."),
    pairs.length ? pairs.map((pair) => pairCard(pair, refresh)) : el(".card", empty("Nothing to review")),
    pairs.length === MOST_PAIRS && el("p.quiet", "Further pairs appear as you settle these."),
  );
}

function pairCard({ kind, first, second }, refresh) {
  // The larger keeps its id, so that the fewest records change.
  const [kept, merged] = first.records > second.records ? [first, second] : [second, first];
  const merge = action("button.primary", "Merge", async () => {
    const consequence = [
      `${counted(merged.records, "record")} of `,
      el("b", address(merged.leader)),
      " will move to ",
      el("b", address(kept.leader)),
      ", which keeps its id.",
    ];
    if (!(await confirmed("Merge these clusters?", consequence, "Merge"))) return;
    await post("merge", { merged: merged.cluster_id, kept: kept.cluster_id });
    notify("good", "Merged", clusterLink(kept.cluster_id, kept.leader));
    await refresh();
  });
  const keepApart = action("button", "Keep apart", async () => {
    await post("keep-apart", { first: first.cluster_id, second: second.cluster_id });
    notify("good", "Kept apart", "The pair will not be listed again.");
    await refresh();
  });
  const [tone, meaning] = KINDS[kind];
  return el(
    "section.card.pair",
    el("header.row.spread", el("p.row", badge(tone, kind), el("span.quiet", meaning)), may("mend") && el(".row", keepApart, merge)),
    el(".grid.two", side(first), side(second)),
  );
}

function side({ cluster_id, leader, records }) {
  const facts = el("span.quiet.small", `${counted(records, "record")} · `, el("code", cluster_id));
  return el(".side", clusterLink(cluster_id, leader), facts);
}
