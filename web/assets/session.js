// Acting and asserting on an element of a session's tree.

import { onSubmit, send } from "./commands.js";
import { base, byId, element } from "./dom.js";
import { keepFresh, refresh } from "./live.js";

const TEXT_PROPERTIES = ["text", "value", "title", "role"];
/** The field that each action takes. @type {Record<string, string>} */
const ARGUMENTS = { type: "text", select: "value", key: "key" };

const { session } = byId("about").dataset;
const chosen = () => /** @type {HTMLInputElement | null} */ (document.querySelector("[name=ref]:checked"));

function showChoice() {
  const action = /** @type {HTMLSelectElement | null} */ (document.querySelector("[name=action]"))?.value;
  for (const field of document.querySelectorAll("[data-for]")) field.toggleAttribute("hidden", field.getAttribute("data-for") !== action);
  const name = chosen()?.labels?.[0].textContent?.trim();
  document.querySelector("[data-chosen]")?.replaceChildren(name ? `On ${name}` : "Choose an element in the tree.");
}

/** @returns {{ref: string}} */
function selector() {
  const ref = chosen()?.value;
  if (!ref) throw new Error("Choose an element in the tree first.");
  return { ref };
}

/** @param {string} name @param {object} parameters @returns {Promise<any>} */
function run(name, parameters) {
  return send(name, { session, ...parameters }).finally(() => refresh().then(showChoice));
}

/** @param {{outcome: string, operationId: string}} reply @param {string} summary @returns {(Node | string)[]} */
function verdict({ outcome, operationId }, summary) {
  const link = element("a", { href: `${base}/operations/${operationId}` }, element("bdi", {}, summary));
  return [element("span", { class: `badge ${outcome}` }, outcome), " ", link];
}

keepFresh(showChoice);
document.addEventListener("change", showChoice);
showChoice();

onSubmit(document.getElementById("act"), async (fields) => {
  const { action } = fields;
  const input = action in ARGUMENTS ? { [ARGUMENTS[action]]: fields[ARGUMENTS[action]] } : {};
  const secret = action === "type" && fields.secret ? { secret: true } : {};
  const reply = await run("act", { selector: selector(), action, ...input, ...secret });
  return verdict(reply, reply.summary);
});

onSubmit(document.getElementById("assert"), async ({ property, expected }) => {
  const word = expected.trim().toLowerCase();
  const isText = TEXT_PROPERTIES.includes(property);
  if (!isText && word !== "true" && word !== "false") throw new Error(`For ${property}, expect true or false.`);
  const reply = await run("assert_element", { selector: selector(), property, expected: isText ? expected : word === "true" });
  return verdict(reply, `${property} is ${JSON.stringify(reply.actual)}`);
});

onSubmit(document.getElementById("manage"), async (_, button) => {
  if (button === "close") {
    await send("session", { session, op: "close" });
    location.reload();
    return ["Closed."];
  }
  if (button !== "observe") await send("dialog", { session, action: button });
  return [`Read ${(await run("observe", {})).nodeCount} nodes.`];
});
