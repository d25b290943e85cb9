// One event: its header, what is hashed and signed, and the members of its body that the ledger understands.

/** @import { Bytes } from "./bytes.js" */
/** @import { Members } from "./json.js" */
/** @import { Key } from "./note.js" */
import { blake3 } from "./blake3.js";
import { fixedBase64, fromBase64, holdsAt, join, toUtf8 } from "./bytes.js";
import { demand } from "./failure.js";
import { integer, list, object, parse, string } from "./json.js";
import { readKey } from "./note.js";

/** @typedef {{kind: string, blobs: string[], members: Members}} Outline */

const HEADER_BYTES = 117;
const VERSION = 1;
/** Where the header's fields start. */
const [LOG_ID, SEQ, TIME, EPOCH, PREV, COMMIT] = [1, 33, 41, 49, 53, 85];
const MAX_BODY_BYTES = 1 << 20;
/** The members of a body that some rule reads. */
const UNDERSTOOD = ["kind", "blobs", "seqs", "key", "proof"];
const ID_PREFIX = toUtf8("glassledger/v1/event\0");
const SIGNATURE_PREFIX = toUtf8("glassledger/v1/sig\0");
const ROTATION_PREFIX = toUtf8("glassledger/v1/rotate\0");

// Allocating these for each event would cost more than hashing them.
const idInput = join([ID_PREFIX, new Uint8Array(HEADER_BYTES)]);
const fields = new DataView(idInput.buffer, ID_PREFIX.length);
const bodyBytes = new Uint8Array(MAX_BODY_BYTES);
const encoder = new TextEncoder();

/** @param {string} text */
export const isAddress = (text) => /^[0-9a-f]{64}$/.test(text);

/** An event as a bundle or a receipt spells it. Making one checks only the spelling. */
export class LogEvent {
  /** @param {Members} members */
  constructor(members) {
    /** @type {(name: string, length: number, flaw: string) => Bytes} */
    const bytes = (name, length, flaw) => {
      const decoded = fixedBase64(string(members.get(name), flaw), length);
      demand(decoded, flaw);
      return decoded;
    };
    this.claimedSeq = integer(members.get("seq"), "holds a malformed seq");
    this.header = bytes("header", HEADER_BYTES, "holds a malformed header");
    demand(this.header[0] === VERSION, "holds a malformed header");
    this.signature = bytes("sig", 64, "holds a malformed signature");
    demand(members.has("salt") === members.has("body"), "has only one of body and salt");
    this.content = members.has("body")
      ? {
          salt: bytes("salt", 32, "holds a malformed salt"),
          body: string(members.get("body"), "holds a malformed body"),
        }
      : null;
    idInput.set(this.header, ID_PREFIX.length);
    this.id = blake3(idInput);
    this.seq = fields.getBigUint64(SEQ);
    this.timeMs = fields.getBigInt64(TIME);
    this.epoch = fields.getUint32(EPOCH);
  }

  /** @param {Key} key */
  isInLogOf(key) {
    return holdsAt(this.header, LOG_ID, key.logId);
  }

  /** @param {Bytes} id */
  follows(id) {
    return holdsAt(this.header, PREV, id);
  }

  /** @param {Key} key */
  isSignedBy(key) {
    return key.verifies(join([SIGNATURE_PREFIX, this.id]), this.signature);
  }

  /**
   * Checks the body against the header and reads it. Gives null if there is none.
   * @returns {Outline | null}
   */
  outline() {
    if (!this.content) return null;
    const { salt, body } = this.content;
    const { read, written } = encoder.encodeInto(body, bodyBytes);
    demand(read === body.length, `the body is larger than ${MAX_BODY_BYTES} bytes`);
    const commit = blake3(bodyBytes.subarray(0, written), salt);
    demand(holdsAt(this.header, COMMIT, commit), "its body is not the one that was signed");
    const [shapeless, malformed] = ["the body is not a JSON object with a kind", "the body lists a malformed blob"];
    const members = object(parse(body, shapeless), shapeless, UNDERSTOOD);
    const kind = string(members.get("kind"), shapeless);
    const listed = members.has("blobs") ? list(members.get("blobs"), malformed) : [];
    // Parsing makes a copy. A slice would keep the whole body in memory for as long as the address is awaited.
    const blobs = listed.map((item) => JSON.parse(item));
    const areAddresses = blobs.every((address) => typeof address === "string" && isAddress(address));
    demand(areAddresses, malformed);
    return { kind, blobs, members };
  }

  /**
   * The key that this rotation brings in, if that key agreed to follow `old`.
   * @param {Key} old
   * @param {Outline} outline
   */
  async successor(old, { members }) {
    const lacking = "the rotation lacks its key or proof";
    const key = readKey(string(members.get("key"), lacking));
    const proof = fromBase64(string(members.get("proof"), lacking));
    demand(key, "the new key is malformed");
    demand(proof, "the new key's proof is malformed");
    demand(key.origin === old.origin, "the new key is another log's");
    const claim = join([ROTATION_PREFIX, old.logId, this.header.subarray(SEQ, TIME), old.point]);
    demand(await key.verifies(claim, proof), "the new key did not sign this rotation");
    return key;
  }
}
