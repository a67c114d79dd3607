// Two clusters side by side.

import { el } from "./dom.js";
import { counted, sourceText } from "./format.js";
import { address, badge, clusterLink, table } from "./parts.js";
import { pointPlot } from "./point-plot.js";

const NAMES = ["First", "Second"];
const WORD = /([\p{L}\p{M}\p{N}]+)/u;

export function comparison(compared) {
  const sides = [compared.first, compared.second];
  const plot = pointPlot(sides.map(({ points }, index) => ({ name: NAMES[index], points })));
  return [el(".grid.two", sides.map((one, index) => side(NAMES[index], one, sides[1 - index]))), el(".beside", fieldTable(compared, NAMES), plot)];
}

export function fieldTable({ fields }, names) {
  const row = ({ field, first, second, note, veto, share }) =>
    el(
      "tr",
      el("td.quiet", field),
      el("td", marked(first.join(" · "), second.join(" "))),
      el("td", marked(second.join(" · "), first.join(" "))),
      el("td", veto && [badge("bad", "veto"), " "], note, share !== 0 && el("span.quiet", ` (${share.toFixed(2)})`)),
    );
  return table("Evidence", ["Field", ...names, "Finding"], fields.map(row), "fields");
}

function side(name, one, other) {
  return el(
    ".side",
    el("span.quiet.small", `${name} · ${counted(one.records, "record")} · `, el("code", one.cluster_id)),
    clusterLink(one, marked(one.address, other.address)),
    el("ul.quiet.small", { ariaLabel: "As it was sent" }, one.examples.map((source) => el("li", address(sourceText(source))))),
  );
}

// Marks the words that the other text lacks.
function marked(text, other) {
  const shared = new Set(other.toLowerCase().split(WORD));
  const pieces = text.split(WORD).map((piece, index) => (index % 2 && !shared.has(piece.toLowerCase()) ? el("mark.differs", piece) : piece));
  return el("bdi", text ? pieces : "–");
}
