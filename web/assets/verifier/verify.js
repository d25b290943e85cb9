// Verifying a stream of bytes, whichever of a bundle, a receipt and a report it is.

/** @import { Bytes } from "./bytes.js" */
/** @import { Checks, Options, Progress, Verdict } from "./verdict.js" */
import { verifyBundle } from "./bundle.js";
import { join } from "./bytes.js";
import { requireEd25519 } from "./ed25519.js";
import { readHead, readKey } from "./note.js";
import { verifyReceipt } from "./receipt.js";
import { verifyReport } from "./report.js";

/** How much of a file tells what it is, and how much more is searched for a receipt. */
const START_BYTES = 4096;
const REPORT_BYTES = 32 << 20;
/** A formatter may have sorted a receipt's members. */
const RECEIPT_OPENINGS = ['{"format":"glassledger.receipt/', '{"events":['];

/** A stream whose start can be looked at before it is read. */
class Input {
  bytesRead = 0;
  #reader;
  /** @type {Bytes[]} */
  #held = [];

  /** @param {ReadableStream<Bytes>} stream */
  constructor(stream) {
    this.#reader = stream.getReader();
  }

  async #read() {
    const { value } = await this.#reader.read().catch((cause) => {
      throw new Error(`reading stopped after ${this.bytesRead} bytes: ${cause?.message}`, { cause });
    });
    this.bytesRead += value?.length ?? 0;
    return value;
  }

  /** @param {number} length */
  async peek(length) {
    for (let chunk; this.bytesRead < length && (chunk = await this.#read()); ) this.#held.push(chunk);
    return join(this.#held).subarray(0, length);
  }

  async *chunks() {
    for (let chunk; (chunk = this.#held.shift() ?? (await this.#read())); ) yield chunk;
  }

  close() {
    // A stream that broke has already been reported.
    this.#reader.cancel().catch(() => {});
  }
}

/**
 * @param {Options} options
 * @returns {Checks}
 */
function checksOf({ key, since, quick, allowPartial }) {
  const pin = key == null ? null : readKey(key);
  if (key != null && !pin) throw new Error("the key is not a verifier key of the form glassledger/ID+HASH+KEY");
  const heads = (since ?? []).map((text) => {
    const head = readHead(text);
    if (!head) throw new Error("the earlier head is not a signed head: origin, size, root and a signature line");
    return head;
  });
  return { pin, since: heads, quick: quick === true, allowPartial: allowPartial === true };
}

/**
 * Rejects if it cannot check: the stream broke, an option is malformed, or the browser lacks Ed25519.
 * @param {ReadableStream<Bytes>} stream
 * @param {Options} options
 * @param {(progress: Progress) => void} [tell] Called often.
 * @returns {Promise<Verdict>}
 */
export async function verify(stream, options, tell) {
  const input = new Input(stream);
  try {
    const checks = checksOf(options);
    await requireEd25519();
    const start = new TextDecoder().decode(await input.peek(START_BYTES)).replace(/^\ufeff+/, "");
    const compact = start.replace(/[ \t\n\f\r]/g, "");
    const whole = () => input.peek(START_BYTES + REPORT_BYTES);
    const isReceipt = RECEIPT_OPENINGS.some((opening) => compact.startsWith(opening));
    if (isReceipt) return await verifyReceipt(await whole(), checks);
    const report = /^\p{White_Space}*\{/u.test(start) ? null : await verifyReport(await whole(), checks);
    if (report) return report;
    return await verifyBundle(input.chunks(), checks, (events) => tell?.({ events, bytes: input.bytesRead }));
  } finally {
    input.close();
  }
}
