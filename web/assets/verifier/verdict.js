// What a check is asked, and what it answers.

/** @import { Failure, Fault } from "./failure.js" */
/** @import { Head, Key } from "./note.js" */

/**
 * @typedef {object} Options
 * @property {string} [key] A verifier key that must be one of the log's.
 * @property {string[]} [since] Earlier signed heads that the log must extend.
 * @property {boolean} quick Checks the signatures of the head and of `log.` events only. Every hash is still checked.
 * @property {boolean} allowPartial Accepts events whose bodies the exporter withheld.
 */

/** @typedef {{pin: Key | null, since: Head[], quick: boolean, allowPartial: boolean}} Checks */
/** @typedef {{events: number, bytes: number}} Progress */
/** @typedef {{seq: number, id: string, timeMs: number, body: string}} ProvenEvent */

/**
 * After a failure, the keys and counts cover what was read before it, and nothing vouches for them.
 * @typedef {object} Verdict
 * @property {boolean} ok
 * @property {"bundle" | "receipt" | "report"} subject
 * @property {number} size How many events were chained, or how many a receipt's head covers.
 * @property {number | null} firstBadSeq
 * @property {string | null} reason
 * @property {Fault | null} fault "pin" and "since" mean that the log is at odds with the given key or earlier head.
 * @property {string | null} key The first verifier key.
 * @property {string | null} currentKey
 * @property {string | null} head The signed head, only if all is well.
 * @property {number[]} rotations The seqs of the `log.rotate` events.
 * @property {number} erased
 * @property {number} withheld
 * @property {ProvenEvent[]} [events] What a receipt proves, only if all is well.
 * @property {number} [extends] The size of the earlier head that a receipt's head is proven to extend.
 * @property {false} [proseCompared] On every report: `ok` speaks of its receipt, not of the text around it.
 */

/**
 * @param {Verdict["subject"]} subject
 * @param {Head | Failure} outcome The head that everything was checked against, or why there is none.
 * @param {Partial<Verdict>} [facts]
 * @returns {Verdict}
 */
export function verdictOf(subject, outcome, facts) {
  const nothing = { size: 0, key: null, currentKey: null, rotations: [], erased: 0, withheld: 0 };
  const found = { subject, ...nothing, ...facts };
  return outcome instanceof Error
    ? { ...found, ok: false, firstBadSeq: outcome.seq, reason: outcome.message, fault: outcome.fault, head: null }
    : { ...found, ok: true, firstBadSeq: null, reason: null, fault: null, head: outcome.note };
}
