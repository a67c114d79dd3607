// A list that the server gives a page at a time, and the box that filters it.

import { el, fill } from "./dom.js";
import { action, notify } from "./parts.js";

const TYPING_PAUSE_MS = 250;
const ENOUGH_ROWS = 10;

// `load(after)` gives `{items, cursor}`. Rows are only ever added, so ticks and open details outlast "Show more".
export function pagedList(body, { load, keyOf, draw, summary }) {
  const status = el("span.quiet", { role: "status" });
  const more = action("button.plain", "Show more", extend);
  let run = null;

  async function extend() {
    const mine = run;
    const goal = mine.keys.size + ENOUGH_ROWS;
    do {
      const { items, cursor } = await load(mine.cursor);
      if (mine !== run) return;
      if (!mine.cursor) fill(body);
      body.append(...items.filter((item) => !mine.keys.has(keyOf(item)) && mine.keys.add(keyOf(item))).map(draw));
      mine.cursor = cursor;
      fill(status, `${summary(mine.keys.size)}, still looking`);
    } while (mine.cursor && mine.keys.size < goal && body.isConnected);
    fill(status, summary(mine.keys.size));
    more.hidden = !mine.cursor;
  }

  function restart() {
    run = { cursor: "", keys: new Set() };
    more.hidden = true;
    return extend();
  }
  return { footer: el("p.row.more", status, more), restart };
}

// Its value is kept in the page's `draft`, for Back.
export function filter(control, draft, name, changed) {
  let timer;
  control.value = draft[name] ??= control.value;
  control.oninput = () => {
    draft[name] = control.value;
    clearTimeout(timer);
    const apply = () => changed().catch((error) => notify("bad", "Cannot filter", error.message));
    timer = setTimeout(apply, control.tagName === "INPUT" ? TYPING_PAUSE_MS : 0);
  };
  return control;
}
