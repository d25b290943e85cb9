// The overview stays current, and its chain status is this browser's own finding.

import { demands, tell, tellUnable, tellVerdict, verify } from "./check.js";
import { byId, counted } from "./dom.js";
import { keepFresh } from "./live.js";
import { recall, remember } from "./memory.js";

/** A longer ledger is downloaded only when someone asks for that. */
const UNASKED_EVENTS = 20_000;
/** The least pause between two checks. It is also at least ten times as long as the last one took. */
const PAUSE_MS = 2000;
const RETRY_MS = 5000;

const claimed = () => Number(byId("claimed").dataset.size);
let verified = Infinity;
let nextCheck = 0;
let timer = 0;

/** What was signed since the check must not borrow its colour. */
function markNewer() {
  const newer = claimed() - verified;
  if (newer <= 0) return;
  tell("unchecked", `${counted(newer, "newer event")} not verified yet`, `Your browser found the first ${counted(verified, "event")} consistent.`);
  if (claimed() <= UNASKED_EVENTS) timer ||= setTimeout(check, nextCheck - performance.now());
}

async function check() {
  const [demanded, began] = [demands(), performance.now()];
  const verdict = await verify(demanded).catch(tellUnable);
  [timer, verified] = [0, verdict?.ok ? verdict.size : Infinity];
  nextCheck = performance.now() + Math.max(PAUSE_MS, 10 * (performance.now() - began));
  if (!verdict) return void (timer = setTimeout(check, RETRY_MS));
  tellVerdict(verdict, demanded);
  // The first pin is left to the integrity page, which explains it.
  if (verdict.ok && recall() && verdict.currentKey && verdict.head) remember(verdict.currentKey, verdict.head, verdict.size);
  markNewer();
}

keepFresh(markNewer);
if (claimed() <= UNASKED_EVENTS) {
  tell("unchecked", "Verifying…", "Your browser is checking the chain.");
  check();
}
