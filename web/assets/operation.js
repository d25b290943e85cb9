// Adding a note to an operation.

import { onSubmit, send } from "./commands.js";
import { byId } from "./dom.js";
import { refresh } from "./live.js";

const form = /** @type {HTMLFormElement} */ (byId("note"));
onSubmit(form, async ({ text }) => {
  const { ledger } = await send("note", { operationId: form.dataset.operation, text });
  form.reset();
  await refresh();
  return [`Signed as event ${ledger.seq}.`];
});
