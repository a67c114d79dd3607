import { el, fill, svg } from "./dom.js";
import { clock, compact, count } from "./format.js";

// Pages redraw every few seconds, and a tip should outlive that.
let pointed = null;

export const legend = (series) => el("ul.legend", series.map(({ name, tone }) => el(`li.${tone}`, name)));

// Each series is {name, tone, values}, with one value or null for each of the times.
export function timeChart(title, times, series, format, least = 2) {
  const top = roundUp(Math.max(least, ...series.flatMap(({ values }) => values)));
  const rules = svg("path", { class: "rule", d: "M0 0H100M0 50H100M0 100H100" });
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title },
    rules,
    series.map((one) => curve(one, top)),
  );
  const plot = el(".plot", drawing);

  const point = (index) => {
    pointed = index == null ? null : { title, index };
    fill(plot, drawing, pointed && cursor(times, series, format, Math.min(index, times.length - 1)));
  };
  plot.onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    point(Math.max(0, Math.round(((clientX - left) / width) * (times.length - 1))));
  };
  plot.onpointerleave = () => point(null);
  if (pointed?.title === title) point(pointed.index);

  const [start, end] = [times[0], times.at(-1)];
  const style = end - start < 600 ? "medium" : "short";
  const labels = [start, (start + end) / 2, end].map((time) => el("span", clock(time, style)));
  return el(".chart", el(".y", [top, top / 2, 0].map((value) => el("span", format(value)))), plot, el(".x", labels));
}

// Each entry is [name, count].
export function bars(tone, entries) {
  const most = Math.max(...entries.map(([, value]) => value));
  const bar = ([name, value]) => [
    el("span.fill", { style: { width: `${(100 * value) / most}%` } }),
    el("span.name", name),
    el("span.count", count(value)),
  ];
  return el(`ol.bars.${tone}`, entries.map((entry) => el("li", bar(entry))));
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

function curve({ tone, values }, top) {
  const runs = [[]];
  values.forEach((value, index) => {
    if (value == null) runs.push([]);
    else runs.at(-1).push([(100 * index) / (values.length - 1), 100 - (100 * value) / top]);
  });
  const drawn = runs.filter((run) => run.length);
  const line = drawn.map((run) => `M${run[0]}L${run.join(" ")}`).join("");
  const area = drawn.map((run) => `M${run[0][0]},100L${run.join(" ")}V100Z`).join("");
  return svg("g", { class: tone }, svg("path", { class: "area", d: area }), svg("path", { class: "line", d: line }));
}

function cursor(times, series, format, index) {
  const share = index / (times.length - 1);
  const lines = series.map(({ name, tone, values }) => el(`li.${tone}`, `${name}: ${format(values[index])}`));
  const tip = el(share > 0.5 ? "ul.tip.flipped" : "ul.tip", el(".quiet", clock(times[index], "medium")), lines);
  return el(".cursor", { style: { left: `${100 * share}%` } }, tip);
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value * (1 - 1e-9));
}
