// A chart over time. Its values are read with a mouse, a finger or the arrow keys.

import { el, svg, update } from "./dom.js";
import { clock, day, moment } from "./format.js";

const MOVES = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

// Which time of which chart is being read. It outlives the redraws, as the chart moves on beneath it.
let pointed = null;

// Each series is {name, tone, values}, with one value or null for each step, which starts at one of the `times`.
// The axis reaches at least `least`, and ends at a round number of the unit that `unitOf` gives for the highest value.
export function timeChart(title, { times, step }, series, { format, least, unitOf = () => 1 }) {
  const most = Math.max(least, ...series.flatMap(({ values }) => values));
  const top = unitOf(most) * roundUp(most / unitOf(most));
  const last = times.length - 1;
  const style = step < 60 ? "medium" : "short";
  const within = (index) => Math.max(0, Math.min(last, index));
  const current = () => (pointed?.title === title ? within((pointed.time - times[0]) / step) : null);

  function reading(index) {
    const when = `${moment(times[index], style)}–${clock(times[index] + step, style)}`;
    return [when, ...series.map(({ name, values }) => `${name}: ${values[index] == null ? "unknown" : format(values[index])}`)];
  }
  function point(plot, index) {
    pointed = index == null ? null : { title, time: times[within(index)] };
    for (const cursor of document.querySelectorAll(".cursor")) if (!plot.contains(cursor)) cursor.remove();
    const fresh = draw();
    Object.assign(plot, { ariaValueNow: fresh.ariaValueNow, ariaValueText: fresh.ariaValueText });
    update(plot, ...fresh.childNodes);
  }
  function pointAt({ currentTarget: plot, clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    point(plot, Math.floor(((clientX - left) / width) * times.length));
  }
  const handlers = {
    onpointerdown: pointAt,
    onpointermove: pointAt,
    // A finger leaves as it is lifted, which is when its owner starts to read.
    onpointerleave: ({ currentTarget, pointerType }) => pointerType === "mouse" && point(currentTarget, null),
    onfocus: ({ currentTarget }) => point(currentTarget, current() ?? last),
    onblur: ({ currentTarget }) => current() !== null && point(currentTarget, null),
    onkeydown(event) {
      if (event.key === "Escape") point(event.currentTarget, null);
      if (!Object.hasOwn(MOVES, event.key) || event.altKey || event.metaKey) return;
      event.preventDefault();
      point(event.currentTarget, (current() ?? last) + MOVES[event.key]);
    },
  };
  function draw() {
    const index = current();
    const slider = { role: "slider", tabIndex: 0, ariaLabel: `${title} over time`, ariaValueMin: "0", ariaValueMax: `${last}` };
    const value = { ariaValueNow: `${index ?? last}`, ariaValueText: reading(index ?? last).join(", ") };
    const rules = svg("path", { class: "rule", d: "M0 0H100M0 50H100M0 100H100" });
    const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, rules, series.map((one) => curve(one, top)));
    return el(".plot", { ...slider, ...value, ...handlers }, drawing, index !== null && cursor((index + 0.5) / times.length, reading(index), series));
  }

  const values = el(".y", [top, top / 2, 0].map((value) => el("span", format(value))));
  return el(".chart", values, draw(), timeAxis(times[0], times[last] + step, style));
}

// It names the day at its start, and wherever that changes.
function timeAxis(start, end, style) {
  const ticks = [start, (start + end) / 2, end];
  const label = (time, index) => [clock(time, style), (!index || day(time) !== day(ticks[index - 1])) && el("", day(time))];
  return el(".x", ticks.map((time, index) => el("span", label(time, index))));
}

// A value stands in the middle of its step, and a line runs on to the edges of its first and last step.
function curve({ tone, values }, top) {
  const half = 50 / values.length;
  const runs = [[]];
  values.forEach((value, index) => {
    if (value == null) runs.push([]);
    else runs.at(-1).push([half * (2 * index + 1), 100 - (100 * value) / top]);
  });
  const known = runs.filter((run) => run.length);
  const widened = known.map((run) => [[Math.max(0, run[0][0] - half), run[0][1]], ...run, [run.at(-1)[0] + half, run.at(-1)[1]]]);
  const paths = {
    area: widened.map((run) => `M${run[0][0]},100L${run.join(" ")}V100Z`),
    line: widened.map((run) => `M${run[0]}L${run.slice(1).join(" ")}`),
    dots: known.filter((run) => run.length === 1).map(([only]) => `M${only}h0`),
  };
  return svg("g", { class: tone }, Object.entries(paths).map(([kind, parts]) => svg("path", { class: kind, d: parts.join("") })));
}

function cursor(share, [when, ...lines], series) {
  const items = lines.map((line, index) => el(`li.${series[index].tone}`, line));
  // Its left edge moves across as far as the cursor has, so that it stays within the chart.
  const tip = el(".tip", { style: { translate: `${-100 * share}%` } }, el(".quiet", when), el("ul", items));
  return el(".cursor", { style: { left: `${100 * share}%` } }, tip);
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value * (1 - 1e-9));
}
