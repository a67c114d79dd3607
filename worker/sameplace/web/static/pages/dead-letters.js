import { get } from "../api.js";
import { el } from "../dom.js";
import { clock, words } from "../format.js";
import { badge, empty, heading, table, tableRow } from "../parts.js";
import { keepFresh } from "../polling.js";

const COLUMNS = ["Time", "Cause", "Reason", "Id", "Topic", "Partition", "Offset"];

export function deadLettersPage(root) {
  return keepFresh(root, () => get("dead-letters"), (letters) => [
    heading("Dead letters", "The latest events that workers rejected in the last day. Their bytes are in the dead-letter topic."),
    el(".card", letters.length ? table(COLUMNS, letters.map(row)) : empty("No event was rejected")),
  ]);
}

function row({ time, cause, reason, id, topic, partition, offset }) {
  return tableRow(el("time", clock(time, "medium")), badge("red", words(cause)), reason, el("code", id), topic, partition, offset);
}
