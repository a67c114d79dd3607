import { forgetToken, hasToken, keepToken } from "../api.js";
import { el, fill } from "../dom.js";
import { banner, heading } from "../parts.js";

// `interrupts` says that a page was in use: what someone goes on typing there must not land in the token's field.
export function signInPage(root, { done, interrupts }) {
  const token = el("input.large", { type: "password", ariaLabel: "Token", required: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    done();
  };
  const refusal = interrupts ? banner("warn", "Signed out", "The server now wants another token.") : hasToken() && banner("bad", "Wrong token");
  forgetToken();
  const form = el(
    "form.card.stack.narrow",
    { onsubmit },
    heading("Sign in", "Enter your token, or the server's SAMEPLACE_HTTP_TOKEN. It is kept in this tab only."),
    refusal && el("", { role: "alert" }, refusal),
    token,
    el("button.primary", "Sign in"),
  );
  fill(root, form);
  if (!interrupts) token.focus();
}
