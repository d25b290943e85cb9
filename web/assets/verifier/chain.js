// The rules of format version 1, applied to one event at a time.

/** @import { LogEvent, Outline } from "./event.js" */
/** @import { Head, Key } from "./note.js" */
/** @import { Checks } from "./verdict.js" */
import { equal } from "./bytes.js";
import { Failure, Flaw, attempt, demand, placed } from "./failure.js";
import { integer, list } from "./json.js";
import { isSignedBy, signaturesOf } from "./note.js";
import { Frontier, leafOf } from "./tree.js";

/**
 * An event with the checks that need no other event done or under way.
 * @typedef {object} Examined
 * @property {LogEvent} event
 * @property {boolean} withheld
 * @property {Outline | Flaw | null} outline
 * @property {Promise<boolean> | null} signed Whether the key of the epoch in its header signed it, if that was known.
 */

/** Stands in place of a seq for a blob that was presented or erased. */
const SETTLED = -1;

export class Chain {
  #checks;
  /** The log's keys so far. The last is in force. */
  #keys;
  /** @type {number[]} */
  #rotations = [];
  #prev = new Uint8Array(32);
  #tree = new Frontier();
  /** @type {Set<number>} The seqs of the ledger's own events. */
  #reserved = new Set();
  /** @type {Set<number>} Events without a body that no erasure has accounted for yet, oldest first. */
  #bodiless = new Set();
  /** @type {Map<string, number>} For each listed blob, the first event that still awaits it. */
  #blobs = new Map();
  /** @type {Failure | null} The earliest event that needs a blob whose bytes were wrong. */
  #spoiled = null;
  /** @type {Map<bigint, Head[]>} The earlier heads by size. */
  #earlier;
  #erased = 0;
  #withheld = 0;

  /**
   * @param {Key} key
   * @param {Checks} checks
   */
  constructor(key, checks) {
    this.#keys = [key];
    this.#checks = checks;
    this.#earlier = Map.groupBy(checks.since, (head) => head.size);
  }

  get size() {
    return this.#tree.size;
  }

  get #key() {
    return this.#keys[this.#keys.length - 1];
  }

  facts() {
    const counts = { size: this.size, erased: this.#erased, withheld: this.#withheld };
    return { ...counts, key: this.#keys[0].text, currentKey: this.#key.text, rotations: this.#rotations };
  }

  /**
   * May run ahead of `takeEvent`, so that many signatures are checked at once.
   * @param {LogEvent} event
   * @param {boolean} withheld
   * @returns {Examined}
   */
  examine(event, withheld) {
    const key = this.#checks.quick ? undefined : this.#keys[event.epoch];
    return { event, withheld, outline: attempt(() => event.outline()), signed: key ? event.isSignedBy(key) : null };
  }

  /** @param {Examined} examined */
  async takeEvent(examined) {
    const { event } = examined;
    const { pin } = this.#checks;
    if (pin && pin.origin !== this.#key.origin && !event.isInLogOf(pin)) {
      throw new Failure(this.size, "the pinned key is another log's", "pin");
    }
    try {
      await this.#admit(examined);
    } catch (error) {
      throw placed(this.size, error);
    }
    this.#prev = event.id;
    this.#tree.push(leafOf(event.header, event.signature));
    for (const earlier of this.#earlier.get(event.seq + 1n) ?? []) {
      if (!(await isSignedBy(earlier, this.#keys))) {
        throw new Failure(null, "the earlier head was not signed by this log's key", "since");
      }
      if (!equal(earlier.root, this.#tree.root())) {
        throw new Failure(null, `the first ${this.size} events differ from the earlier head's`, "since");
      }
    }
  }

  /** @param {Examined} examined */
  async #admit({ event, withheld, outline, signed }) {
    const seq = this.size;
    demand(event.isInLogOf(this.#key), "it belongs to another log");
    demand(event.seq === BigInt(seq), "its header names another position");
    demand(event.follows(this.#prev), "it does not link to the event before it");
    demand(event.epoch === this.#rotations.length, "it names a key that is not in force");
    if (outline instanceof Flaw) throw outline;
    const isReserved = outline?.kind.startsWith("log.");
    // Even a quick check must see that the old key signed a rotation, or anyone could bring a key of their own.
    if (isReserved || !this.#checks.quick) {
      demand(await (signed ?? event.isSignedBy(this.#key)), "its signature is not valid");
    }
    demand((seq === 0) === (outline?.kind === "log.genesis"), "a log has one log.genesis, at seq 0");
    if (isReserved) this.#reserved.add(seq);
    if (outline?.kind === "log.erase") {
      this.#erase(outline);
    } else if (outline) {
      if (outline.kind === "log.rotate") {
        this.#keys.push(await event.successor(this.#key, outline));
        this.#rotations.push(seq);
      }
      for (const address of outline.blobs) if (this.#awaiting(address) === SETTLED) this.#blobs.set(address, seq);
    } else if (withheld) {
      demand(this.#checks.allowPartial, "its body is withheld, and a partial bundle was not allowed");
      this.#withheld++;
    } else {
      this.#bodiless.add(seq);
    }
  }

  /** @param {string} address */
  #awaiting(address) {
    return this.#blobs.get(address) ?? SETTLED;
  }

  /** @param {Outline} outline */
  #erase({ members, blobs }) {
    const malformed = "the erasure's seqs are malformed";
    const listed = members.has("seqs") ? list(members.get("seqs"), malformed) : [];
    for (const seq of listed.map((item) => Number(integer(item, malformed)))) {
      demand(seq < this.size, "it erases an event that does not come before it");
      demand(!this.#reserved.has(seq), "it erases one of the ledger's own events");
      if (this.#bodiless.delete(seq)) this.#erased++;
    }
    for (const address of blobs) if (this.#blobs.has(address)) this.#blobs.set(address, SETTLED);
  }

  /**
   * If an event needs a blob whose bytes are wrong, the verdict waits, as an earlier one may lack something.
   * @param {string} address
   * @param {boolean} matches
   */
  takeBlob(address, matches) {
    if (!matches) {
      const [seq, reason] = [this.#awaiting(address), `blob ${address} does not match its address`];
      if (seq === SETTLED) throw new Failure(null, reason);
      if (seq < (this.#spoiled?.seq ?? Infinity)) this.#spoiled = new Failure(seq, reason);
    } else if (this.#blobs.has(address)) {
      this.#blobs.set(address, SETTLED);
    } else if (this.#erased + this.#withheld + this.#bodiless.size === 0) {
      // Otherwise a body that is not here may have listed it.
      throw new Failure(null, `no event lists blob ${address}`);
    }
  }

  /** The first event whose body or blob is missing or wrong. */
  #firstGap() {
    let first = this.#spoiled;
    /** @type {(seq: number, part: string) => void} */
    const miss = (seq, part) => {
      if (seq >= (first?.seq ?? Infinity)) return;
      first = new Failure(seq, `event ${seq}: ${part} is missing, and no erasure accounts for that`);
    };
    for (const seq of this.#bodiless) miss(seq, "its body");
    for (const [address, seq] of this.#blobs) if (seq !== SETTLED) miss(seq, `its blob ${address}`);
    return first;
  }

  /**
   * Settles what could not be judged before the end of the log.
   * @param {Head} head
   */
  async takeHead(head) {
    const [{ pin, since }, key, size] = [this.#checks, this.#key, this.size];
    if (pin && !this.#keys.some(({ text }) => text === pin.text)) {
      throw new Failure(0, "the log was not signed by the pinned key", "pin");
    }
    const gap = this.#firstGap();
    if (gap) throw gap;
    // The rotation to the head's key may have been among the events that were cut off.
    const isCut = head.size > size && head.origin === key.origin && signaturesOf(head, key).length === 0;
    if (!isCut && !(await isSignedBy(head, [key]))) {
      throw new Failure(null, "the head was not signed by the key in force");
    }
    if (head.size !== BigInt(size)) {
      const end = Math.min(Number(head.size), size);
      throw new Failure(end, `the head covers ${head.size} events, but there are ${size}`);
    }
    if (!equal(head.root, this.#tree.root())) {
      throw new Failure(null, "the head was signed for other events than these");
    }
    for (const earlier of since) {
      if (earlier.origin !== head.origin) throw new Failure(null, "the earlier head is another log's", "since");
      if (earlier.size > size) {
        throw new Failure(size, `the earlier head covers ${earlier.size} events, but there are only ${size}`, "since");
      }
    }
  }
}
