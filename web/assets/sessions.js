// The list of sessions, and attaching to a page.

import { onSubmit, send } from "./commands.js";
import { base } from "./dom.js";
import { keepFresh } from "./live.js";

keepFresh();
onSubmit(document.getElementById("attach"), async ({ url, session, keepImages }) => {
  const address = url.trim();
  await send("attach", { url: address.includes("://") ? address : `http://${address}`, session, keepImages: Boolean(keepImages) });
  // A dialog can keep the tree from being read, and is answered on the session's page.
  await send("observe", { session }).catch(() => null);
  location.assign(`${base}/sessions/${encodeURIComponent(session)}`);
  return ["Attached."];
});
