// The work that the watched operation has started in this document and not finished.

import { flow, isWatched } from "./cause.js";
import { now } from "./natives.js";

/** A timer up to this long is always awaited; a longer one only while nothing has changed. */
export const SHORT_MS = 300;

/**
 * @typedef {object} Work
 * @property {string} label how a reply names it
 * @property {import("./cause.js").Cause} cause
 * @property {number} awaitedUntil it holds up settling until then
 * @property {number} due when a long wait should end, or 0
 * @property {boolean} scheduled a timer or a frame callback
 * @property {boolean} optional an answer that may never come, which is given up once due
 */

/** @type {Set<Work>} */
const underWay = new Set();
/** @type {RegExp[]} Requests that may stay open. */
export const expectedRequests = [];

/**
 * @param {string} label
 * @param {Partial<Work>} [terms]
 * @returns {Work | undefined} nothing if the work is not the operation's
 */
export function startWork(label, terms) {
  const work = { label, cause: flow.current, awaitedUntil: Infinity, due: 0, optional: false, scheduled: false, ...terms };
  if (!isWatched(work.cause)) return undefined;
  underWay.add(work);
  return work;
}

/** @param {Work | undefined} work */
export function endWork(work) {
  if (work) underWay.delete(work);
}

/** @returns {Work[]} */
export function currentWork() {
  const time = now();
  for (const work of underWay) {
    if (!isWatched(work.cause) || (work.optional && work.due < time)) underWay.delete(work);
  }
  return [...underWay];
}

/** @param {string} url absolute or relative */
export function isExpected(url) {
  const parsed = expectedRequests.length ? URL.parse(url, document.baseURI) : null;
  return parsed !== null && expectedRequests.some((pattern) => pattern.test(parsed.href));
}
