import { hasToken, keepToken } from "../api.js";
import { el, fill } from "../dom.js";
import { banner, heading } from "../parts.js";

export function signInPage(root, { done }) {
  const token = el("input.large", { type: "password", ariaLabel: "Token", required: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    done();
  };
  const form = el(
    "form.card.stack.narrow",
    { onsubmit },
    heading("Sign in", "Enter the server's SAMEPLACE_HTTP_TOKEN. It is kept in this tab only."),
    hasToken() && banner("bad", "Wrong token"),
    token,
    el("button.primary", "Sign in"),
  );
  fill(root, form);
  token.focus();
}
