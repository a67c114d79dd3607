import { get } from "../api.js";
import { bars, columns, legend } from "../charts.js";
import { el, keyed } from "../dom.js";
import * as format from "../format.js";
import { badge, banner, card, clusterLink, empty, table, tableRow } from "../parts.js";
import { keepFresh } from "../polling.js";
import { timeChart } from "../time-chart.js";

const SPANS = { "5m": "5 minutes", "1h": "Hour", "24h": "Day" };
const LEVELS = {
  healthy: ["good", "Healthy"],
  idle: ["grey", "No stream"],
  warning: ["warn", "Needs attention"],
  failing: ["bad", "Failing"],
};
const AXES = {
  rate: { format: format.compact, least: 0.01 },
  events: { format: format.compact, least: 10 },
  seconds: { format: format.duration, least: 0.01, unitOf: format.durationUnit },
  bytes: { format: format.bytes, least: 1000 },
};
const MOST_BARS = 6;
const FEWEST_POINTS = 4;

export function overviewPage(root, { id }) {
  const span = Object.hasOwn(SPANS, id) ? id : "5m";
  return keepFresh(root, () => get(`overview?span=${span}`), (data, isStale) => [
    el("h1.unseen", "Overview"),
    el(".row", !isStale && verdict(data), spanPicker(span)),
    data.health.notes.map((note) => el("p.note.quiet.small", badge("grey", "Note"), " ", note)),
    el("dl.grid.eight", figures(data)),
    el(".grid.three", timeCharts(data), rankings(data)),
    data.workers.length > 0 && workers(data, isStale),
    data.nodes.length > 1 && nodes(data, isStale),
  ]);
}

function verdict({ health, workers }) {
  const partitions = sum(workers.map((worker) => Object.keys(worker.lag).length));
  const usual = workers.length
    ? `${format.counted(workers.length, "worker")} on ${format.counted(partitions, "partition")}`
    : "No worker uses this store. The charts show events that come through the HTTP API.";
  const node = banner(...LEVELS[health.level], health.findings.join(" · ") || usual);
  return el(".grow", { id: "health" }, node);
}

function spanPicker(chosen) {
  const link = ([span, name]) => el("a", { href: `#/overview/${span}`, ariaCurrent: `${span === chosen}` }, name);
  return el("nav.segments", { ariaLabel: "Time span" }, Object.entries(SPANS).map(link));
}

function figures({ now, store, outcomes }) {
  const events = sum(Object.values(outcomes));
  const { joined = 0, created = 0, unplaced = 0, rejected = 0 } = outcomes;
  const share = (part, whole) => format.percent(whole ? part / whole : null);
  return [
    ["Events a second", format.rate(sum(Object.values(now.per_second))), `${format.compact(events)} in this span`],
    ["Lag", format.count(now.lag), "events waiting"],
    ["Latency, p99", format.duration(now.latency_p99), `median ${format.duration(now.latency_p50)}`],
    ["Joined a place", share(joined, joined + created), `${format.compact(created)} new places`],
    ["Unplaced", share(unplaced, events), `${format.compact(store.unplaced)} in the store`],
    ["Rejected", share(rejected, events), `${format.compact(rejected)} in this span`],
    ["Places", format.count(store.places), format.counted(store.records, "record")],
    ["Store", format.bytes(store.bytes), store.limit_bytes ? `of ${format.bytes(store.limit_bytes)}` : "no limit set"],
  ].map(([name, value, note]) => el(".card.figure", el("dt", name), el("dd.value", value), el("dd.quiet.small", note)));
}

function timeCharts({ points: all, step }) {
  // A young stream fills its charts, instead of hugging their right edge.
  const first = Math.max(0, all.findIndex((point) => point.store_bytes != null));
  const points = all.slice(Math.min(first, all.length - FEWEST_POINTS));
  const times = points.map((point) => point.time);
  // Where no process reported, nothing is known: that is a gap, not a zero.
  const series = (name, tone, value) => ({
    name,
    tone,
    values: points.map((point) => (point.store_bytes == null ? null : value(point))),
  });
  const outcome = (name, tone, key) => series(name, tone, (point) => point.per_second[key] ?? 0);
  const chart = (title, axis, ...lines) => {
    const isKnown = lines.some(({ values }) => values.some((value) => value != null));
    const body = isKnown ? timeChart(title, { times, step }, lines, axis) : empty("Nothing in this span");
    return card(title, legend(lines), body);
  };
  const events = series("events/s", "teal", (point) => sum(Object.values(point.per_second)));
  const [p99, median] = [
    series("p99", "violet", (point) => point.latency_p99),
    series("median", "blue", (point) => point.latency_p50),
  ];
  return [
    chart("Throughput", AXES.rate, events, outcome("unplaced", "amber", "unplaced"), outcome("rejected", "red", "rejected")),
    chart("Lag", AXES.events, series("events waiting", "amber", (point) => point.lag)),
    chart("Latency", AXES.seconds, p99, median),
    chart("New against joined", AXES.rate, outcome("joined", "teal", "joined"), outcome("new", "blue", "created")),
    chart("Store size", AXES.bytes, series("in use", "grey", (point) => point.store_bytes)),
  ];
}

function rankings({ scores, countries, rejects, store }) {
  const top = (counts, name) =>
    Object.entries(counts)
      .sort((one, other) => other[1] - one[1])
      .slice(0, MOST_BARS)
      .map(([key, count]) => [name(key), count]);
  const ranking = (title, unit, draw, tone, entries, none) =>
    card(title, el("span.quiet.small", unit), entries.some(([, count]) => count) ? draw(tone, entries) : empty(none));
  const steps = scores.map(([bound, count]) => [bound === 1 ? "1" : bound > 0.99 ? "<1" : `≤${bound}`, count]);
  const largest = store.largest.slice(0, MOST_BARS).map((one) => [clusterLink(one), one.records, one.cluster_id]);
  return [
    ranking("Scores", "joins", columns, "teal", steps, "No joins in this span"),
    ranking("Largest clusters", "records", bars, "teal", largest, "No cluster has been joined yet"),
    ranking("Countries", "events", bars, "blue", top(countries, format.country), "Nothing in this span"),
    ranking("Rejects by cause", "events", bars, "red", top(rejects, format.words), "No rejects in this span"),
  ];
}

function workers({ workers: states, time }, isStale) {
  const cells = ({ name, group, ready, status, seen, lag }) => [
    el("code", name),
    el("code", group),
    isStale ? badge("grey", `was ${status}`) : badge(ready ? "good" : "bad", status),
    el("time", isStale ? format.clock(seen, "medium") : `${format.age(time - seen)} ago`),
    Object.keys(lag).sort((one, other) => one - other).join(", ") || "none",
    format.count(sum(Object.values(lag))),
  ];
  const rows = states.map((state) => keyed(state.name, tableRow(...cells(state))));
  return card("Workers", null, table("Workers", ["Worker", "Group", "State", "Last report", "Partitions", "Lag"], rows));
}

function nodes({ nodes: states }, isStale) {
  const all = sum(states.map((state) => state.rows));
  const cells = ({ address, shards, rows, bytes, limit_bytes: limit, replicas }) => [
    el("code", address),
    isStale ? badge("grey", "was up") : badge("good", "up"),
    replicas === 0 ? badge("warn", "none") : format.count(replicas),
    format.count(shards),
    format.percent(all ? rows / all : null),
    format.bytes(bytes) + (limit ? ` of ${format.bytes(limit)}` : ""),
  ];
  const rows = states.map((state) => keyed(state.address, tableRow(...cells(state))));
  const headings = ["Primary", "State", "Replicas", "Shards", "Share of rows", "Memory"];
  return card("Redis Cluster", null, table("Redis Cluster", headings, rows));
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
