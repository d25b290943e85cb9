// Verifying a bundle as it streams by.

/** @import { Bytes } from "./bytes.js" */
/** @import { Examined } from "./chain.js" */
/** @import { Line, RawLine } from "./lines.js" */
/** @import { Head } from "./note.js" */
/** @import { Checks } from "./verdict.js" */
import { Chain } from "./chain.js";
import { Failure } from "./failure.js";
import { Splitter, readLine } from "./lines.js";
import { verdictOf } from "./verdict.js";

/** @typedef {Exclude<Line, {is: "event"}> | {is: "event", examined: Examined}} Item */

/** A batch ends at this many lines or bytes. Its signatures are checked while the next one is read. */
const BATCH_LINES = 128;
const BATCH_BYTES = 4 << 20;

/**
 * @param {AsyncIterable<Bytes>} chunks
 * @returns {AsyncGenerator<RawLine[]>}
 */
async function* batches(chunks) {
  const splitter = new Splitter();
  let [batch, length] = [/** @type {RawLine[]} */ ([]), 0];
  for await (const chunk of chunks) {
    for (const line of splitter.push(chunk)) {
      batch.push(line);
      if (!line.bytes) return yield batch;
      length += line.bytes.length;
      if (batch.length < BATCH_LINES && length < BATCH_BYTES) continue;
      yield batch;
      [batch, length] = [[], 0];
    }
  }
  const last = splitter.endLine();
  yield last ? [...batch, last] : batch;
}

/** The order of a bundle's lines: its start, the events, the blobs and the head. */
class Walk {
  /** @type {Chain | null} */
  chain = null;
  /** @type {Head | null} Set once it has verified. */
  head = null;
  #isPastEvents = false;

  /**
   * @param {Chain} chain
   * @param {Item} item
   */
  take(chain, item) {
    if (this.head) throw new Failure(null, "the bundle goes on after its signed head");
    if (item.is === "malformed") throw new Failure(this.#isPastEvents ? null : chain.size, item.reason);
    if (item.is === "head") return chain.takeHead(item.head).then(() => void (this.head = item.head));
    if (item.is === "blob") {
      this.#isPastEvents = true;
      return chain.takeBlob(item.address, item.matches);
    }
    if (item.is === "start" || this.#isPastEvents) throw new Failure(chain.size, "the bundle's lines are out of order");
    const seq = item.examined.event.claimedSeq;
    if (seq === BigInt(chain.size)) return chain.takeEvent(item.examined);
    throw new Failure(chain.size, `event ${seq} stands where event ${chain.size} belongs`);
  }

  /**
   * @param {AsyncIterable<Bytes>} chunks
   * @param {Checks} checks
   * @param {(events: number) => void} tell
   */
  async run(chunks, checks, tell) {
    const startless = new Failure(null, "the bundle does not start with its format and key");
    /** @type {Item[]} */
    let ready = [];
    for await (const batch of batches(chunks)) {
      const lines = batch.map(readLine);
      if (!this.chain) {
        const first = lines.shift();
        if (first?.is !== "start") throw first?.is === "malformed" ? new Failure(null, first.reason) : startless;
        this.chain = new Chain(first.key, checks);
      }
      const { chain } = this;
      const examined = lines.map((line) =>
        line.is === "event" ? { is: line.is, examined: chain.examine(line.event, line.withheld) } : line,
      );
      for (const item of ready) await this.take(chain, item);
      ready = examined;
      tell(chain.size);
    }
    if (!this.chain) throw startless;
    for (const item of ready) await this.take(this.chain, item);
    if (!this.head) throw new Failure(null, "the bundle ends without a signed head");
    return this.head;
  }
}

/**
 * Rejects if `chunks` cannot be read. Whatever is wrong with their content is in the verdict.
 * @param {AsyncIterable<Bytes>} chunks
 * @param {Checks} checks
 * @param {(events: number) => void} tell
 */
export async function verifyBundle(chunks, checks, tell) {
  const walk = new Walk();
  const outcome = await walk.run(chunks, checks, tell).catch((error) => {
    if (error instanceof Failure) return error;
    throw error;
  });
  return verdictOf("bundle", outcome, walk.chain?.facts());
}
