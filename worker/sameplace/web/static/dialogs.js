import { post } from "./api.js";
import { el, fill } from "./dom.js";
import { counted } from "./format.js";
import { address, banner, textBox } from "./parts.js";

export const reasonBox = (value = "") => Object.assign(textBox("input.grow", "Reason", "Reason, for the log (optional)"), { value, maxLength: 500 });

// Gives the reason that was typed, or null for Cancel. Warnings must be ticked off, so that Enter alone cannot pass them.
export function confirmed({ question, body, verb, warnings = [], reason, tone = "primary" }) {
  return modal(question, (close) => {
    const box = Object.assign(reasonBox(reason), { autofocus: true });
    const tick = warnings.length > 0 && el("label.row", el("input", { type: "checkbox", required: true }), `${verb} all the same`);
    const note = el("p.quiet.small", "The log keeps your name and reason for good, so leave personal data out of it.");
    return {
      content: [body, warnings.map(([title, text]) => banner("bad", title, text)), tick, box, note],
      button: el(`button.${tone}`, verb),
      submit: () => close(box.value.trim()),
    };
  });
}

// Gives the id of a cluster other than `ownId`, or null.
export function chooseCluster(question, ownId) {
  return modal(question, (close) => {
    const box = Object.assign(textBox("input", "Address or id", "Its address, its id or a record's id"), { required: true });
    const results = el(".stack", { role: "status" });
    const choice = (one) =>
      el("button.choice", { type: "button", onclick: () => close(one.cluster_id) }, address(one.address), el("span.quiet", counted(one.records, "record")));
    async function submit() {
      try {
        const others = (await post("find", { text: box.value })).clusters.filter((one) => one.cluster_id !== ownId);
        fill(results, others.length ? others.map(choice) : "No other cluster has that id or address.");
      } catch (error) {
        fill(results, error.message);
      }
    }
    return { content: [box, results], button: el("button.primary", "Find"), submit };
  });
}

function modal(question, build) {
  const dialog = el("dialog.card", { ariaLabel: question });
  let result = null;
  const close = (value) => {
    result = value;
    dialog.close();
  };
  const { content, button, submit } = build(close);
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const cancel = el("button", { type: "button", onclick: () => close(null) }, "Cancel");
  document.body.append(fill(dialog, el("form.stack", { onsubmit }, el("h1", question), content, el(".row.end", cancel, button))));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(result);
    };
  });
}
