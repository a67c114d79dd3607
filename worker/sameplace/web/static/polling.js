import { el, fill } from "./dom.js";
import { banner } from "./parts.js";

const PAUSE_MS = 2000;

// Redraws `root` for as long as it is on the page. After a failure the last figures stay, dimmed, under the error.
export async function keepFresh(root, load, draw) {
  const [problem, content] = [el("", { hidden: true }), el(".stack")];
  fill(root, problem, content);
  let drawn;
  while (root.isConnected) {
    try {
      if (!document.hidden || !drawn) {
        const data = await load();
        const latest = JSON.stringify(data);
        if (latest !== drawn && !(drawn && isBeingUsed(content))) {
          fill(content, draw(data));
          drawn = latest;
        }
        problem.hidden = true;
      }
    } catch (error) {
      fill(problem, banner("bad", "No fresh figures", error.message)).hidden = false;
    }
    content.classList.toggle("stale", !problem.hidden);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

// A redraw would swallow a click that has begun, or take the keyboard's place in the page.
function isBeingUsed(content) {
  return content.querySelector(":active, a:focus-visible") !== null;
}
