import { el, fill } from "./dom.js";
import { banner } from "./parts.js";

const PAUSE_MS = 2000;
const LONGEST_HOLD_MS = 10000;

// Redraws `root` for as long as it is on the page. After a failure the last figures stay, dimmed, under the error.
export async function keepFresh(root, load, draw) {
  const [problem, content] = [el("", { hidden: true }), el(".stack")];
  fill(root, problem, content);
  let [drawn, drawnAt] = [null, 0];
  while (root.isConnected) {
    try {
      if (!document.hidden || !drawn) {
        const data = await load();
        const latest = JSON.stringify(data);
        const isHeld = isBeingUsed(content) && Date.now() - drawnAt < LONGEST_HOLD_MS;
        if (latest !== drawn && !isHeld) {
          redraw(content, draw(data));
          [drawn, drawnAt] = [latest, Date.now()];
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

// A redraw would swallow a click that has begun, or drop a selection before it is copied.
function isBeingUsed(content) {
  const selection = getSelection();
  return content.matches(":active") || (!selection.isCollapsed && content.contains(selection.anchorNode));
}

// The keyboard keeps its place.
function redraw(content, nodes) {
  const focused = content.querySelector("a:focus")?.href;
  const links = fill(content, nodes).querySelectorAll("a");
  [...links].find((link) => link.href === focused)?.focus({ preventScroll: true });
}
