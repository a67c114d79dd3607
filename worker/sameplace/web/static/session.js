// Who is signed in, and what their role allows. The server enforces it; pages only leave out what it would refuse.

import { forgetToken, get, hasToken } from "./api.js";
import { el, fill } from "./dom.js";
import { badge } from "./parts.js";

const ROLES = ["read", "assign", "mend"];
let caller = null;

export const may = (role) => ROLES.indexOf(caller?.role) >= ROLES.indexOf(role);

// Fails where the server wants a token, so no page is shown before that is known.
export async function identify() {
  if (!caller) setCaller(await get("me"));
}

export function setCaller(known) {
  caller = known;
  document.body.classList.toggle("signed-in", caller !== null);
  const signOutButton = el("button.plain", { onclick: signOut }, "Sign out");
  fill(document.querySelector("#caller"), caller && hasToken() && [el("bdi", caller.name), badge("grey", caller.role), signOutButton]);
}

function signOut() {
  forgetToken();
  location.reload(); // so that nothing that was shown or typed stays in memory
}
