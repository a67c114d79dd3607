// The small pieces that pages share.

import { STALE } from "./api.js";
import { el, fill } from "./dom.js";

const NOTICE_MS = 7000;
let noticeTimer;

export const badge = (tone, text) => el(`span.badge.${tone}`, text);
export const empty = (text) => el("p.empty", text);
export const banner = (tone, title, ...details) => el(`.banner.${tone}`, el("strong", title), el("span", details));
export const heading = (title, text) => el("header", el("h1", title), el("p.quiet", text));

// The isolate keeps an address in a right-to-left script from reordering the text around it.
export const address = (text) => el("bdi", text || "(no address left)");
export const clusterLink = (cluster, text = address(cluster.address)) => el("a", { href: `#/cluster/${cluster.cluster_id}`, title: cluster.address }, text);

export function textBox(spec, ariaLabel, placeholder) {
  return el(spec, { ariaLabel, placeholder, maxLength: 1000, autocomplete: "off", spellcheck: false, dir: "auto" });
}

export function card(title, aside, ...body) {
  return el("section.card", { ariaLabel: title, key: title }, el("header.row.spread", el("h2", title), aside), body);
}

// It scrolls sideways where it is too wide, also by keyboard.
export function table(name, headings, rows, kind = "plain") {
  const head = el("thead", el("tr", headings.map((text) => el(text ? "th" : "td", text))));
  return el(".scroll", { role: "group", ariaLabel: name, tabIndex: 0 }, el(`table.${kind}`, head, el("tbody", rows)));
}

export const tableRow = (...cells) => el("tr", cells.map((cell) => el("td", cell)));

export function notify(tone, title, text) {
  const notice = fill(document.querySelector("#notice"), banner(tone, title, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), NOTICE_MS);
}

// A button that is busy while its work runs, and that shows the error if the work fails. It keeps the focus meanwhile.
export function action(spec, label, work, whenStale) {
  const button = el(spec, { type: "button" }, label);
  const fail = (error) => notify("bad", "Not done", error.message);
  button.onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = true;
    try {
      await work();
    } catch (error) {
      fail(error);
      if (error.status === STALE) await whenStale?.(error).catch(fail);
    }
    button.ariaDisabled = null;
  };
  return button;
}
