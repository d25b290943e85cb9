// Receipts: a few events, or an earlier head, with the proofs that tie them to one signed head.

/** @import { Bytes } from "./bytes.js" */
/** @import { Value } from "./json.js" */
/** @import { Head, Key } from "./note.js" */
/** @import { Checks, Verdict } from "./verdict.js" */
import { equal, fixedBase64, fromUtf8, toHex } from "./bytes.js";
import { LogEvent } from "./event.js";
import { Failure, Flaw, attempt, demand, placed } from "./failure.js";
import { hasOnly, list, object, parse, string } from "./json.js";
import { isSignedBy, readHead, readKey } from "./note.js";
import { isConsistent, isIncluded, leafOf } from "./tree.js";
import { verdictOf } from "./verdict.js";

/** @typedef {{event: LogEvent, body: string, proof: Bytes[]}} Included */
/** @typedef {ReturnType<typeof readReceipt>} Receipt */

const MAX_RECEIPT_BYTES = 16 << 20;
const FOREIGN = "is not a JSON object with a receipt's members";

/**
 * @param {Value} value
 * @param {string[]} names
 */
function closed(value, names) {
  const members = object(value, FOREIGN);
  demand(hasOnly(members, names), FOREIGN);
  return members;
}

/** @param {Value} value */
function signedHead(value) {
  const head = readHead(string(value, FOREIGN));
  demand(head, "holds a malformed head");
  return head;
}

/** @param {Value} value */
function hashes(value) {
  return list(value, FOREIGN).map((item) => {
    const hash = fixedBase64(string(item, FOREIGN), 32);
    demand(hash, "holds a malformed proof");
    return hash;
  });
}

/**
 * @param {Value} value
 * @returns {Included}
 */
function included(value) {
  const members = closed(value, ["seq", "header", "sig", "salt", "body", "proof"]);
  const event = new LogEvent(members);
  demand(event.content, FOREIGN);
  demand(event.seq === event.claimedSeq, "gives an event another seq than its header does");
  return { event, body: event.content.body, proof: hashes(members.get("proof")) };
}

/** @param {Bytes} bytes */
function readReceipt(bytes) {
  demand(bytes.length <= MAX_RECEIPT_BYTES, "is too long");
  const text = fromUtf8(bytes);
  demand(text !== null, "is not UTF-8");
  const whole = parse(text.replace(/^\ufeff+/, ""), FOREIGN);
  const members = closed(whole, ["format", "key", "rotations", "events", "since", "head"]);
  demand(string(members.get("format"), FOREIGN) === "glassledger.receipt/1", "names a format that is not known");
  const key = readKey(string(members.get("key"), FOREIGN));
  demand(key, "holds a malformed key");
  const since = members.has("since") ? closed(members.get("since"), ["head", "proof"]) : null;
  return {
    key,
    rotations: list(members.get("rotations"), FOREIGN).map(included),
    events: list(members.get("events"), FOREIGN).map(included),
    since: since && { head: signedHead(since.get("head")), proof: hashes(since.get("proof")) },
    head: signedHead(members.get("head")),
  };
}

/**
 * @param {Included} included
 * @param {number} epoch
 * @param {Key} key
 * @param {Head} head
 */
async function admit({ event, proof }, epoch, key, head) {
  demand(event.isInLogOf(key), "it belongs to another log");
  demand(event.epoch === epoch, "it names a key that is not in force");
  const outline = event.outline();
  demand(await event.isSignedBy(key), "its signature is not valid");
  const leaf = leafOf(event.header, event.signature);
  demand(isIncluded(leaf, event.seq, head, proof), "its proof does not lead to the head");
  return outline;
}

/**
 * Checks the rotations and the events, and gives the log's keys.
 * @param {Receipt} receipt
 */
async function checkEvents({ key, rotations, events, head }) {
  for (const items of [rotations, events]) {
    if (items.some(({ event }, at) => at > 0 && items[at - 1].event.seq >= event.seq)) {
      throw new Failure(null, "the receipt's events are out of order");
    }
  }
  const keys = [key];
  let seq = 0n;
  try {
    for (const [epoch, rotation] of rotations.entries()) {
      seq = rotation.event.seq;
      const outline = await admit(rotation, epoch, keys[epoch], head);
      demand(outline?.kind === "log.rotate", "it is listed as a rotation, and is none");
      keys.push(await rotation.event.successor(keys[epoch], outline));
    }
    let epoch = 0;
    for (const item of events) {
      seq = item.event.seq;
      while (epoch < rotations.length && rotations[epoch].event.seq < seq) epoch++;
      await admit(item, epoch, keys[epoch], head);
    }
  } catch (error) {
    throw placed(Number(seq), error);
  }
  return keys;
}

/**
 * @param {Receipt} receipt
 * @param {Key[]} keys
 * @param {Checks} checks
 */
async function checkHeads({ since, head }, keys, { pin, since: given }) {
  if (!(await isSignedBy(head, keys.slice(-1)))) throw new Failure(null, "the head was not signed by the key in force");
  if (pin && !keys.some(({ text }) => text === pin.text)) {
    throw new Failure(null, "the log was not signed by the pinned key", "pin");
  }
  if (since && !(await isSignedBy(since.head, keys))) {
    throw new Failure(null, "the receipt's earlier head was not signed by this log's key");
  }
  if (since && !isConsistent(since.head, head, since.proof)) {
    throw new Failure(null, "the head does not extend the receipt's earlier head");
  }
  const proven = since ? [since.head, head] : [head];
  for (const earlier of given) {
    if (!(await isSignedBy(earlier, keys))) {
      throw new Failure(null, "the earlier head was not signed by this log's key", "since");
    }
    if (!proven.some(({ size, root }) => size === earlier.size && equal(root, earlier.root))) {
      throw new Failure(null, "the receipt holds no proof for the earlier head", "since");
    }
  }
}

/**
 * Checks every signature and proof, even when a quick check was asked for.
 * @param {Bytes} bytes
 * @param {Checks} checks
 * @returns {Promise<Verdict>}
 */
export async function verifyReceipt(bytes, checks) {
  const receipt = attempt(() => readReceipt(bytes));
  if (receipt instanceof Flaw) return verdictOf("receipt", new Failure(null, `the receipt ${receipt.message}`));
  const { key, rotations, events, since, head } = receipt;
  const claimed = { size: Number(head.size), key: key.text };
  try {
    if (events.length === 0 && !since) throw new Failure(null, "the receipt holds no event and no earlier head");
    const keys = await checkEvents(receipt);
    await checkHeads(receipt, keys, checks);
    return verdictOf("receipt", head, {
      ...claimed,
      currentKey: keys[rotations.length].text,
      rotations: rotations.map(({ event }) => Number(event.seq)),
      events: events.map(({ event: { seq, id, timeMs }, body }) => {
        return { seq: Number(seq), id: toHex(id), timeMs: Number(timeMs), body };
      }),
      ...(since && { extends: Number(since.head.size) }),
    });
  } catch (error) {
    if (error instanceof Failure) return verdictOf("receipt", error, claimed);
    throw error;
  }
}
