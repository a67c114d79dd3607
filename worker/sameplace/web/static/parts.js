// The small pieces that pages share.

import { el, fill } from "./dom.js";

const NOTICE_MS = 7000;
let noticeTimer;

export const badge = (tone, text) => el(`span.badge.${tone}`, text);
export const empty = (text) => el("p.empty", text);
export const banner = (tone, title, ...details) => el(`.banner.${tone}`, el("strong", title), el("span", details));
export const heading = (title, text) => el("header", el("h1", title), el("p.quiet", text));

// The isolate keeps an address in a right-to-left script from reordering the text around it.
export const address = (text) => el("bdi", text || "(no address left)");
export const clusterLink = (id, leader) => el("a", { href: `#/cluster/${id}`, title: leader }, address(leader));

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

// A button that is disabled while its work runs, and that shows the error if the work fails.
export function action(spec, label, work) {
  const button = el(spec, { type: "button" }, label);
  button.onclick = async () => {
    button.disabled = true;
    try {
      await work();
    } catch (error) {
      notify("bad", "Not done", error.message);
    }
    button.disabled = false;
  };
  return button;
}

export function confirmed(question, consequence, verb) {
  const dialog = el("dialog.card");
  const cancel = el("button", { onclick: () => dialog.close() }, "Cancel");
  const agree = el("button.primary", { onclick: () => dialog.close("yes") }, verb);
  fill(dialog, el(".stack", el("h1", question), el("p", consequence), el(".row", cancel, agree)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
