// Strict JSON. `JSON.parse` hides repeated members, the spelling of numbers and lone surrogates, so it only judges the
// grammar here. Values are then cut out of the text, and read by the type that the format expects.

import { Flaw, demand } from "./failure.js";

/**
 * The text of one value that is known to be grammatical. It is undefined for a missing member, and null for a
 * repeated one, so that reading either fails while ignoring them does not.
 * @typedef {string | null | undefined} Value
 */
/** @typedef {Map<string, Value>} Members */

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = Array.from('"\\,:[]{}', (mark) =>
  mark.charCodeAt(0),
);

/**
 * Where the string that opens at `start` closes.
 * @param {string} text
 * @param {number} start
 */
function closingQuote(text, start) {
  let at = start + 1;
  for (let code; (code = text.charCodeAt(at)) !== QUOTE; ) at += code === BACKSLASH ? 2 : 1;
  return at;
}

/**
 * The items of an array, or the names and values of an object in turn.
 * @param {string} text
 */
function pieces(text) {
  const found = [];
  let start = 1;
  for (let at = 1, depth = 0; at < text.length - 1; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === OPEN || code === OPEN_LIST) depth++;
    else if (code === CLOSE || code === CLOSE_LIST) depth--;
    else if (depth === 0 && (code === COMMA || code === COLON)) {
      found.push(text.slice(start, at).trim());
      start = at + 1;
    }
  }
  const last = text.slice(start, -1).trim();
  if (last) found.push(last);
  return found;
}

/**
 * @param {string} text
 * @param {string} flaw What to say if it is not JSON.
 * @returns {Value}
 */
export function parse(text, flaw) {
  try {
    JSON.parse(text);
  } catch (error) {
    throw error instanceof SyntaxError ? new Flaw(flaw) : error;
  }
  return text.trim();
}

/**
 * @param {Value} value
 * @param {string} flaw
 * @returns {string}
 */
export function string(value, flaw) {
  demand(value?.[0] === '"', flaw);
  if (!value.includes("\\")) return value.slice(1, -1);
  const text = JSON.parse(value);
  demand(text.isWellFormed(), flaw);
  return text;
}

/**
 * An unsigned 64-bit integer, with no sign, fraction or exponent.
 * @param {Value} value
 * @param {string} flaw
 */
export function integer(value, flaw) {
  demand(value && /^\d{1,20}$/.test(value), flaw);
  const number = BigInt(value);
  demand(number === BigInt.asUintN(64, number), flaw);
  return number;
}

/**
 * @param {Value} value
 * @param {string} flaw
 */
export function list(value, flaw) {
  demand(value?.[0] === "[", flaw);
  return pieces(value);
}

/**
 * @param {Value} value
 * @param {string} flaw
 * @param {string[]} [wanted] The only members to keep, where others are ignored anyway.
 */
export function object(value, flaw, wanted) {
  demand(value?.[0] === "{", flaw);
  const found = pieces(value);
  /** @type {Members} */
  const members = new Map();
  for (let at = 0; at < found.length; at += 2) {
    const name = string(found[at], flaw);
    if (!wanted || wanted.includes(name)) members.set(name, members.has(name) ? null : found[at + 1]);
  }
  return members;
}

/**
 * Whether every member is among `names`.
 * @param {Members} members
 * @param {string[]} names
 */
export function hasOnly(members, names) {
  for (const name of members.keys()) if (!names.includes(name)) return false;
  return true;
}
