import { get } from "../api.js";
import { el, keyed } from "../dom.js";
import { moment, words } from "../format.js";
import { badge, empty, heading, table, tableRow } from "../parts.js";
import { keepFresh } from "../polling.js";

const COLUMNS = ["Time", "Cause", "Reason", "Topic", "Partition", "Offset"];
const COMMAND = "sameplace tail --dead-letters --from-beginning --no-follow";

export function deadLettersPage(root) {
  return keepFresh(root, () => get("dead-letters"), (letters) => [
    heading("Dead letters", [
      "This list holds only the latest 50 events that workers rejected, for a day. ",
      "All of them, with their ids and bytes, are in the dead-letter topic: ",
      el("code", COMMAND),
    ]),
    el(".card", letters.length ? table("Rejected events", COLUMNS, letters.map(row), "letters") : empty("No event was rejected in the last day")),
  ]);
}

function row({ time, cause, reason, topic, partition, offset }) {
  const why = el(".prose", reason.split("`").map((piece, index) => (index % 2 ? el("code", piece) : piece)));
  const cells = [el("time", moment(time, "medium")), badge("red", words(cause)), why, el("code", topic), partition, offset];
  return keyed(`${topic} ${partition} ${offset}`, tableRow(...cells));
}
