// Forms that send a command to the bus, and show what came of it.

import { base, element } from "./dom.js";

/** @param {string} name @param {object} parameters @returns {Promise<any>} the reply; a refusal is thrown */
export async function send(name, parameters) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(parameters) };
  const answer = await fetch(`${base}/commands/${name}`, request).then(
    (response) => response.json(),
    () => Promise.reject(new Error("The daemon did not answer, and the command may have run. Run `glassledger dashboard`, then look at the timeline.")),
  );
  if (!answer.ok) throw new Error(`${answer.error.message}. ${answer.error.remedy} (${answer.error.code})`);
  return answer.result;
}

/**
 * Runs `submit` for the form, one at a time, and puts its result or its error in the form's `output`.
 * @param {HTMLElement | null} form
 * @param {(fields: Record<string, string>, button: string) => Promise<(Node | string)[]>} submit
 */
export function onSubmit(form, submit) {
  if (!(form instanceof HTMLFormElement)) return;
  const output = form.querySelector("output");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    output?.replaceChildren("Working…");
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    const shown = await submit(fields, event.submitter?.getAttribute("value") ?? "").catch((error) => [element("p", { class: "bad" }, error.message)]);
    output?.replaceChildren(...shown);
    form.ariaBusy = "false";
  });
}
