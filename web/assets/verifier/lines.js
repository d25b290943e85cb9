// Cutting a bundle into lines as it streams by, and reading each one.

/** @import { Bytes } from "./bytes.js" */
/** @import { Head, Key } from "./note.js" */
import { blake3 } from "./blake3.js";
import { fromBase64, fromUtf8, holdsAt, join, toHex, toUtf8 } from "./bytes.js";
import { LogEvent, isAddress } from "./event.js";
import { Flaw, attempt, demand } from "./failure.js";
import { hasOnly, object, parse, string } from "./json.js";
import { readHead, readKey } from "./note.js";

/** @typedef {{number: number, bytes: Bytes | null}} RawLine Not blank. It has no bytes if it is too long. */
/**
 * @typedef {{is: "start", key: Key}
 *   | {is: "event", event: LogEvent, withheld: boolean}
 *   | {is: "blob", address: string, matches: boolean}
 *   | {is: "head", head: Head}
 *   | {is: "malformed", reason: string}} Line
 */

/** Room for the largest blob in base64, counting the newline. */
const MAX_LINE_BYTES = Math.floor((64 << 20) / 3) * 4 + 1024;
const NEWLINE = 10;
const BOM = toUtf8("\ufeff");
const SPACES = toUtf8(" \t\n\f\r");
const EVENT_MEMBERS = ["seq", "header", "sig", "salt", "body", "withheld"];
const FOREIGN = "is not a line of a bundle";

export class Splitter {
  #number = 0;
  /** @type {Bytes[]} The line so far. */
  #parts = [];
  #length = 0;

  /**
   * The lines that `chunk` completes. Nothing may follow one that is too long.
   * @param {Bytes} chunk
   * @returns {Generator<RawLine>}
   */
  *push(chunk) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      this.#parts.push(chunk.subarray(start, end));
      this.#length += end - start;
      start = end;
      if (this.#length > MAX_LINE_BYTES) return yield { number: ++this.#number, bytes: null };
      const line = chunk[end - 1] === NEWLINE && this.endLine();
      if (line) yield line;
    }
  }

  /** @returns {RawLine | null} */
  endLine() {
    const bytes = this.#parts.length === 1 ? this.#parts[0] : join(this.#parts);
    this.#parts = [];
    this.#length = 0;
    let start = ++this.#number === 1 && holdsAt(bytes, 0, BOM) ? BOM.length : 0;
    let end = bytes.length;
    while (start < end && SPACES.includes(bytes[start])) start++;
    while (start < end && SPACES.includes(bytes[end - 1])) end--;
    return start < end ? { number: this.#number, bytes: bytes.subarray(start, end) } : null;
  }
}

/**
 * @param {RawLine} raw
 * @returns {Line}
 */
export function readLine({ number, bytes }) {
  const line = attempt(() => decode(bytes));
  return line instanceof Flaw ? { is: "malformed", reason: `line ${number} ${line.message}` } : line;
}

/**
 * @param {Bytes | null} bytes
 * @returns {Line}
 */
function decode(bytes) {
  demand(bytes, "is too long");
  const text = fromUtf8(bytes);
  demand(text !== null, "is not UTF-8");
  const members = object(parse(text, FOREIGN), FOREIGN);
  /** @param {string} name */
  const member = (name) => string(members.get(name), FOREIGN);
  if (hasOnly(members, EVENT_MEMBERS)) {
    const mark = members.has("withheld") ? members.get("withheld") : "false";
    demand(mark === "true" || mark === "false", FOREIGN);
    const [event, withheld] = [new LogEvent(members), mark === "true"];
    demand(!(withheld && event.content), "is marked as withheld, but has a body or a salt");
    return { is: "event", event, withheld };
  }
  if (hasOnly(members, ["blob", "data"])) {
    const [address, data] = [member("blob"), fromBase64(member("data"))];
    demand(isAddress(address), "holds a malformed blob address");
    demand(data, "holds malformed blob data");
    return { is: "blob", address, matches: toHex(blake3(data)) === address };
  }
  if (hasOnly(members, ["format", "key"])) {
    demand(member("format") === "glassledger.bundle/1", "names a format that is not known");
    const key = readKey(member("key"));
    demand(key, "holds a malformed key");
    return { is: "start", key };
  }
  demand(hasOnly(members, ["head"]), FOREIGN);
  const head = readHead(member("head"));
  demand(head, "holds a malformed head");
  return { is: "head", head };
}
