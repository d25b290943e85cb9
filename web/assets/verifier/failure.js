// How a check says no. Any other exception means that it could not check, and never becomes a verdict.

/** @typedef {"content" | "pin" | "since"} Fault */

/** Something is not as the format demands. Whoever catches this knows where. */
export class Flaw extends Error {}

/** The verdict that a log does not verify. */
export class Failure extends Error {
  /**
   * @param {number | null} seq The first bad event, if the fault has a place.
   * @param {string} reason
   * @param {Fault} [fault]
   */
  constructor(seq, reason, fault = "content") {
    super(reason);
    this.seq = seq;
    this.fault = fault;
  }
}

/**
 * @param {unknown} holds
 * @param {string} flaw
 * @returns {asserts holds}
 */
export function demand(holds, flaw) {
  if (!holds) throw new Flaw(flaw);
}

/**
 * What `read` gives, or the flaw that it found.
 * @template T
 * @param {() => T} read
 * @returns {T | Flaw}
 */
export function attempt(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof Flaw) return error;
    throw error;
  }
}

/**
 * Turns a flaw into a failure at event `seq`.
 * @param {number} seq
 * @param {unknown} error
 */
export const placed = (seq, error) =>
  error instanceof Flaw ? new Failure(seq, `event ${seq}: ${error.message}`) : error;
