import { el, fill, update } from "./dom.js";
import { age, moment } from "./format.js";
import { banner } from "./parts.js";

const PAUSE_MS = 2000;
const STALE_SECONDS = 10;

// Keeps `root` current for as long as it is on the page, and says how old it is. When figures stop coming, the last
// ones stay under the reason, without their colours; `draw` is then told, so that it claims nothing about the present.
export async function keepFresh(root, load, draw) {
  const [problem, content, dated] = [el("", { role: "alert", hidden: true }), el(".stack"), el("p.age.quiet.small")];
  fill(root, dated, problem, content);
  let [data, loadedAt, failure] = [null, null, null];

  function show(isNew) {
    const seconds = data && (Date.now() - loadedAt) / 1000;
    const reason = failure ?? (seconds > STALE_SECONDS ? "waiting for the server" : null);
    const isStale = reason !== null;
    if (data && (isNew || isStale === problem.hidden)) update(content, draw(data, isStale));
    update(dated, data && `Figures of ${moment(loadedAt / 1000, "medium")}, ${age(seconds)} old`);
    update(problem, isStale && banner("bad", "No fresh figures", reason));
    problem.hidden = !isStale;
    content.classList.toggle("stale", isStale);
  }

  const ticking = setInterval(show, 1000);
  while (root.isConnected) {
    if (!document.hidden || !data) {
      try {
        [data, loadedAt, failure] = [await load(), Date.now(), null];
      } catch (error) {
        failure = error.message;
      }
      show(!failure);
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  clearInterval(ticking);
}
