// The receipt that ends an exported report. Only `glassledger log verify` also compares the report's text with it.

/** @import { Bytes } from "./bytes.js" */
/** @import { Checks, Verdict } from "./verdict.js" */
import { fromBase64, fromUtf8 } from "./bytes.js";
import { Failure } from "./failure.js";
import { verifyReceipt } from "./receipt.js";
import { verdictOf } from "./verdict.js";

const BEGIN = "-----BEGIN GLASSLEDGER RECEIPT-----";
const END = "-----END GLASSLEDGER RECEIPT-----";

/**
 * Gives null if the bytes carry no receipt.
 * @param {Bytes} bytes
 * @param {Checks} checks
 * @returns {Promise<Verdict | null>}
 */
export async function verifyReport(bytes, checks) {
  const strict = fromUtf8(bytes);
  const text = strict ?? new TextDecoder().decode(bytes);
  // The page's own words come before the receipt, and could spell the mark.
  const mark = text.lastIndexOf(BEGIN);
  if (mark < 0) return null;
  /** @param {string} reason */
  const refuse = (reason) => verdictOf("report", new Failure(null, reason), { proseCompared: false });
  if (strict === null) return refuse("the file is not UTF-8");
  const [start, end] = [mark + BEGIN.length, text.indexOf(END, mark + BEGIN.length)];
  if (end < 0) return refuse("the report's receipt is cut short");
  const receipt = fromBase64(text.slice(start, end).replace(/[ \t\n\f\r]+/g, ""));
  if (!receipt) return refuse("the report's receipt is garbled");
  return { ...(await verifyReceipt(receipt, checks)), subject: "report", proseCompared: false };
}
