// How an address was read, and how it compares with each candidate.

import { el } from "./dom.js";
import { words } from "./format.js";
import { address, badge, clusterLink, table, tableRow } from "./parts.js";

const TONES = {
  number: "red",
  po_box: "red",
  street: "blue",
  unit: "violet",
  district: "teal",
  city: "good",
  province: "teal",
  postcode: "amber",
  country: "grey",
};

export function colouredText(text, spans) {
  const characters = [...text]; // spans count code points
  const between = (start, end) => characters.slice(start, end).join("");
  const pieces = spans.map(([start, end, label], index) => [
    between(spans[index - 1]?.[1] ?? 0, start),
    part(label, between(start, end)),
  ]);
  return el("p.parse", { dir: "auto" }, pieces, between(spans.at(-1)?.[1] ?? 0));
}

export function colouredComponents(components) {
  return el("p.parse", Object.entries(components).map(([label, text]) => [part(label, text), " "]));
}

// `chosen` is the cluster that gets the address, and `verdict` says so.
export function candidates(matches, chosen, verdict) {
  return matches.map((match) => {
    const outcome = match.cluster_id === chosen ? badge("good", verdict) : badge("grey", match.score ? "passed over" : "ruled out");
    const title = el("h2.row", clusterLink(match), outcome);
    // After a veto nothing is weighed, and Jaro-Winkler has no shares.
    const hasShares = match.score > 0 && match.evidence.some((one) => one.share);
    const headings = ["Field", "This address", "The cluster", "Similarity", "Finding", ...(hasShares ? ["Share"] : [])];
    return el(
      "section.card.candidate",
      el("header.row.spread", title, el("span.quiet", `score ${match.score.toFixed(2)}`)),
      table("Evidence", headings, match.evidence.map((one) => finding(one, hasShares)), "evidence"),
      hasShares ? el("p.quiet", "A share is what the field takes off the score, in log-odds: 0.7 halves the odds.") : [],
    );
  });
}

function part(label, text) {
  return el(`span.part.${TONES[label] ?? "grey"}`, el("mark", { dir: "auto" }, text), el("small", words(label)));
}

function finding({ field, ours, theirs, similarity, veto, note, share }, hasShares) {
  const level = el("span", { style: { width: `${100 * similarity}%` } });
  const meter = [el(`span.meter.${similarity < 0.9 ? "amber" : "teal"}`, level), similarity.toFixed(2)];
  const values = [ours, theirs.join(" · ")].map((text) => address(text || "–"));
  return tableRow(el("span.quiet", field), ...values, veto ? badge("bad", "veto") : meter, note, ...(hasShares ? [share.toFixed(2)] : []));
}
