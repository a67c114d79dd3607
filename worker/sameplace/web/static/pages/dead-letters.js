import { get } from "../api.js";
import { el } from "../dom.js";
import { clock, day, words } from "../format.js";
import { badge, empty, heading, table, tableRow } from "../parts.js";
import { keepFresh } from "../polling.js";

const COLUMNS = ["Time", "Cause", "Reason", "Topic", "Partition", "Offset"];

export function deadLettersPage(root) {
  return keepFresh(root, () => get("dead-letters"), (letters) => [
    heading("Dead letters", "The latest events that workers rejected in the last day. Their ids and bytes are in the dead-letter topic."),
    el(".card", letters.length ? table(COLUMNS, letters.map(row)) : empty("No event was rejected")),
  ]);
}

function row({ time, cause, reason, topic, partition, offset }) {
  const why = reason.split("`").map((piece, index) => (index % 2 ? el("code", piece) : piece));
  const when = el("time", `${day(time)} ${clock(time, "medium")}`);
  return tableRow(when, badge("red", words(cause)), why, topic, partition, offset);
}
