// One verification of the served ledger in a worker, and the card that tells its result.

import { base, byId, counted, element, isForeign } from "./dom.js";
import { recall } from "./memory.js";

/**
 * @typedef {object} Verdict
 * @property {boolean} ok
 * @property {string} subject
 * @property {number} size
 * @property {number | null} firstBadSeq
 * @property {string | null} reason
 * @property {"content" | "pin" | "since" | null} fault
 * @property {string | null} currentKey
 * @property {string | null} head
 * @property {number[]} rotations
 * @property {number} erased
 * @property {number} withheld
 */

/** @typedef {{key?: string, since: string[], quick: boolean}} Demands */

/** @type {Worker | null} */
let worker = null;

/** What this browser remembers, and whatever the person has added. @param {{key?: string, head?: string}} [given] @param {boolean} [quick] @returns {Demands} */
export function demands(given = {}, quick = true) {
  const memory = recall();
  return { key: given.key || memory?.key, since: [memory?.head, given.head].flatMap((head) => head || []), quick };
}

/**
 * Starting another verification abandons this one, whose promise then never settles.
 * @param {Demands} demanded @param {(events: number) => void} [onProgress]
 * @returns {Promise<Verdict>} rejected if nothing could be checked
 */
export function verify(demanded, onProgress) {
  worker?.terminate();
  const own = (worker = new Worker(`${base}/assets/verifier/worker.js`, { type: "module" }));
  return new Promise((resolve, reject) => {
    own.onerror = () => reject(new Error("the verifier could not be loaded"));
    own.onmessage = ({ data }) => {
      if (data.progress) return onProgress?.(data.progress.events);
      own.terminate();
      if (!data.verdict) return reject(new Error(data.error));
      // A receipt says nothing of the events that it leaves out.
      if (data.verdict.ok && data.verdict.subject !== "bundle") return reject(new Error("the server sent a receipt instead of the ledger"));
      resolve(data.verdict);
    };
    own.postMessage({ url: new URL(`${base}/bundle.jsonl`, location.href).href, allowPartial: isForeign, ...demanded });
  });
}

/** @param {"pass" | "fail" | "inconclusive" | "unchecked"} tone @param {string} title @param {...(Node | string)} detail */
export function tell(tone, title, ...detail) {
  const card = byId("status");
  card.className = `card verdict ${tone}`;
  card.querySelector("[data-part=title]")?.replaceChildren(title);
  card.querySelector("[data-part=detail]")?.replaceChildren(...detail);
}

/** @param {Error} error */
export function tellUnable(error) {
  tell("inconclusive", "Could not verify", `Nothing is known either way: ${error.message}.`);
}

/** @param {Verdict} verdict @param {Demands} demanded */
export function tellVerdict({ ok, size, firstBadSeq, reason, fault, withheld }, { key, since }) {
  const cause = element("bdi", {}, `${reason}.`);
  if (fault === "pin") return tell("fail", "Alarm: this ledger was replaced", "It is not signed by the pinned key: ", cause);
  if (fault === "since") return tell("fail", "Alarm: this ledger was rolled back or rewritten", "It does not extend a head that was seen before: ", cause);
  if (!ok && firstBadSeq === null) return tell("fail", "Broken: this ledger does not verify", "Your browser found that ", cause);
  if (!ok) {
    const link = element("a", { href: `${base}/events/${firstBadSeq}` }, `See what the server shows as event ${firstBadSeq}`);
    return tell("fail", `Broken at event ${firstBadSeq}`, "Rely on nothing from there on. Your browser found: ", cause, " ", link);
  }
  const checked = `Your browser verified ${counted(size, "event")}`;
  const hidden = withheld ? ` The exporter withheld ${counted(withheld, "event")}.` : "";
  if (!key) return tell("inconclusive", "Consistent, but unpinned", `${checked} against the ledger's own key, which does not show who wrote them.${hidden}`);
  const history = since.length ? ", and they extend the head seen before" : "";
  tell(withheld ? "inconclusive" : "pass", withheld ? "Intact, but partial" : "Intact", `${checked} against the pinned key${history}.${hidden}`);
}
