// What this browser remembers of the ledger at this address: its key, and the last head that verified.

import { isForeign } from "./dom.js";

/** @typedef {{key: string, head: string, size: number, pinnedAt: string, seenAt: string}} Memory */

const NAME = "glassledger.memory";
const ALARM = "glassledger.alarm";

/** @returns {Memory | null} */
export function recall() {
  try {
    return isForeign ? null : JSON.parse(localStorage.getItem(NAME) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Moves the memory forward. Another tab may have gone further meanwhile.
 * @param {string} key @param {string} head @param {number} size
 * @returns {boolean} whether it is kept
 */
export function remember(key, head, size) {
  const [earlier, now] = [recall(), new Date().toISOString()];
  if (isForeign) return false;
  if (earlier && earlier.size > size) return true;
  try {
    localStorage.setItem(NAME, JSON.stringify({ key, head, size, pinnedAt: earlier?.pinnedAt ?? now, seenAt: now }));
    return true;
  } catch {
    return false;
  }
}

export function forget() {
  localStorage.removeItem(NAME);
}

/** @param {string | null} finding What the last verification found wrong, if anything. */
export function keepAlarm(finding) {
  try {
    if (isForeign) return;
    if (finding) localStorage.setItem(ALARM, finding);
    else localStorage.removeItem(ALARM);
  } catch {
    // The page that found it still shows it.
  }
}

/** @returns {string | null} */
export function standingAlarm() {
  try {
    return isForeign ? null : localStorage.getItem(ALARM);
  } catch {
    return null;
  }
}
