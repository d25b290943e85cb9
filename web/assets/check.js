// One verification of the served ledger in a worker, and the card that tells its result.

import { base, byId, counted, element, isForeign } from "./dom.js";
import { keepAlarm, recall } from "./memory.js";

/**
 * @typedef {object} Verdict
 * @property {boolean} ok
 * @property {string} subject
 * @property {number} size
 * @property {number | null} firstBadSeq
 * @property {string | null} reason
 * @property {"content" | "pin" | "since" | null} fault
 * @property {string | null} key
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

/** @param {Verdict} verdict @param {Demands} demanded @returns {[title: string, ...detail: (Node | string)[]]} */
function failure({ key: own, firstBadSeq, reason, fault }, { key }) {
  const cause = element("bdi", {}, `${reason}.`);
  const next = " Keep what this browser remembers, and ask the owner what happened.";
  const isSameLog = own?.split("+")[0] === key?.split("+")[0];
  if (fault === "pin" && !isSameLog) return ["Alarm: this ledger was replaced", "It is another ledger than the one whose key is pinned.", next];
  if (fault === "pin") return ["Alarm: this ledger was rolled back or forged", "It has the same name, but the pinned key never signs in it.", next];
  if (fault === "since") return ["Alarm: this ledger was rolled back or rewritten", "It no longer holds what was seen before: ", cause, next];
  if (firstBadSeq === null) return ["Broken: this ledger does not verify", "Your browser found that ", cause];
  const link = element("a", { href: `${base}/events/${firstBadSeq}` }, `Go to event ${firstBadSeq}`);
  return [`Broken at event ${firstBadSeq}`, "Do not rely on this ledger. Your browser found: ", cause, " ", link];
}

/** @param {Verdict} verdict @param {Demands} demanded */
export function tellVerdict(verdict, demanded) {
  const [{ size, withheld }, { key, since }] = [verdict, demanded];
  const found = verdict.ok ? null : failure(verdict, demanded);
  keepAlarm(found && found[0]);
  if (found) return tell("fail", ...found);
  const checked = `Your browser verified ${counted(size, "event")}`;
  const hidden = withheld ? ` The exporter withheld ${counted(withheld, "event")}.` : "";
  if (!key) return tell("inconclusive", "Consistent, but unpinned", `${checked} against the ledger's own key. This browser has not pinned a key to expect, so that does not show who wrote them.${hidden}`);
  const history = since.length ? ", and nothing that it saw before has changed" : "";
  tell(withheld ? "inconclusive" : "pass", withheld ? "Intact, but partial" : "Intact", `${checked} against the pinned key${history}.${hidden}`);
}
