import { post } from "../api.js";
import { el, fill } from "../dom.js";
import { count, counted } from "../format.js";
import { filter, pagedList } from "../paging.js";
import { clusterLink, heading, table, tableRow, textBox } from "../parts.js";

const placeTable = (places) => table("Places", ["Address", "Records", "Id"], places.map(placeRow), "places");
const placeRow = (place) => tableRow(clusterLink(place), count(place.records), el("code", place.cluster_id));

// A search that finds several clusters ends here, with them in `draft`.
export async function placesPage(root, { draft }) {
  if (draft.found) {
    fill(root, heading(`${counted(draft.found.length, "cluster")} fit your search`, "The closest come first."), el(".card", placeTable(draft.found)));
    return;
  }
  const frame = placeTable([]);
  const list = pagedList(frame.querySelector("tbody"), {
    load: (after) => post("places", { text: draft.text, after }).then(({ places, cursor }) => ({ items: places, cursor })),
    keyOf: (place) => place.cluster_id,
    draw: placeRow,
    summary: (shown) => counted(shown, "place"),
  });
  const box = filter(textBox("input.grow", "Filter places", "Filter by street, town or postcode"), draft, "text", list.restart);
  fill(root, heading("Places", "Every cluster, in the store's own order."), el(".card", el(".row.tools", box), frame, list.footer));
  await list.restart();
}
