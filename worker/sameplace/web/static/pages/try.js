import { get, post } from "../api.js";
import { erase } from "../decisions.js";
import { el, fill } from "../dom.js";
import { candidates, colouredComponents, colouredText } from "../evidence.js";
import * as format from "../format.js";
import { action, banner, card, clusterLink, heading, notify, textBox } from "../parts.js";
import { may } from "../session.js";

const TITLE = "Try an address";
const TYPING_PAUSE_MS = 250;
const EXAMPLES = [
  "Vinohradská 1200/46, byt 3, 120 00 Praha 2",
  "Flat 2, 14 Mill Lane, Leeds LS6 2AB",
  "350 Fifth Ave Suite 900, New York, NY 10118",
];

// A search that leads to no cluster ends here, with its `text` or with the unplaced `record` that it found in `draft`.
export async function tryPage(root, { draft }) {
  const { text = "", countryText = "", record, searched } = draft;
  const line = textBox("input.large.grow", "Address", "Type or paste an address");
  const country = textBox("input.large.country", "Country", "Country, if known");
  const title = heading(searched ? "No cluster has that id or address" : TITLE, "See how it is read and where it would land. Nothing is stored.");
  const result = el(".stack");
  [line.value, country.value] = [text, countryText];
  let [latest, timer] = [0, null];

  async function update() {
    const mine = ++latest;
    const nodes = line.value.trim() ? await answer(line.value, country.value) : examples(use);
    if (mine === latest) fill(result, nodes);
  }
  function edited() {
    Object.assign(draft, { text: line.value, countryText: country.value, record: null, searched: false });
    fill(title.querySelector("h1"), TITLE);
  }
  function use(example) {
    line.value = example;
    edited();
    return update();
  }
  line.oninput = country.oninput = () => {
    edited();
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  };

  fill(root, title, el(".row", line, country), result);
  line.focus();
  if (!record) return update();
  const { reason, components } = await get(`records/${encodeURIComponent(record.id)}/evidence`);
  const eraseButton = action("button", "Erase…", async () => {
    if (!(await erase([record.id]))) return;
    notify("good", "Erased");
    await use("");
  });
  const parse = card("Parse", may("mend") && eraseButton, colouredComponents(components));
  if (draft.record) fill(result, banner("grey", `The record ${record.id} is in no cluster`, reason), parse);
}

function examples(use) {
  const buttons = EXAMPLES.map((example) => el("button", { onclick: () => use(example) }, example));
  return el(".row", el("span.quiet", "For example"), buttons);
}

async function answer(address, country) {
  try {
    const [parsed, found] = await Promise.all(["parse", "lookup"].map((path) => post(path, { address, country })));
    const isAlone = found.level && !found.cluster_id;
    const listed = new Set(found.candidates.map((match) => match.cluster_id));
    const nearby = isAlone ? (await post("neighbours", { address: { address, country } })).filter((match) => !listed.has(match.cluster_id)) : [];
    const facts = [found.country && format.country(found.country), `confidence ${format.percent(parsed.confidence)}`];
    return [
      card("Parse", el("span.quiet", facts.filter(Boolean).join(" · ")), colouredText(address, parsed.spans)),
      outcome(found, nearby[0]),
      candidates([...found.candidates, ...nearby], found.cluster_id, "joins"),
    ];
  } catch (error) {
    return banner("bad", "Cannot look this up", error.message);
  }
}

function outcome({ cluster_id, leader, level, reason }, neighbour) {
  if (cluster_id) return banner("good", "Would join", clusterLink({ cluster_id, address: leader }), ` · ${reason}`);
  if (!level) return banner("grey", "Would stay unplaced", reason);
  return banner("blue", "Would found a new place", reason, neighbour && [". Its street has ", clusterLink(neighbour), `: ${neighbour.reason}`]);
}
