import { el, keyed } from "./dom.js";
import { compact, count } from "./format.js";

export const legend = (series) => el("ul.legend", series.map(({ name, tone }) => el(`li.${tone}`, name)));

// Each entry is [name, count], with a key as its third part where the name is a link.
export function bars(tone, entries) {
  const most = Math.max(...entries.map(([, value]) => value));
  const bar = ([name, value]) => [
    el("span.fill", { style: { width: `${(100 * value) / most}%` } }),
    el("span.name", name),
    el("span.count", count(value)),
  ];
  return el(`ol.bars.${tone}`, entries.map((entry) => keyed(entry[2], el("li", bar(entry)))));
}

export function columns(tone, entries) {
  const most = Math.max(...entries.map(([, value]) => value));
  const column = ([name, value]) => [
    el("span", compact(value)),
    el("span.fill", { style: { height: `${(72 * value) / most}%` } }),
    el("span", name),
  ];
  return el(`ol.columns.${tone}`, entries.map((entry) => el("li", column(entry))));
}
