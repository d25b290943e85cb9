// A verdict in words. Green is kept for a check that was pinned and left nothing in the file unchecked.

/** @import { Options, Verdict } from "../verdict.js" */

/** @typedef {{heading: string, points?: string[], texts?: {label: string, text: string}[]}} Part */
/** @typedef {{tone: "good" | "caution" | "bad" | "plain", title: string, summary: string, parts?: Part[]}} Wording */

/** @type {(number: number, one: string, many?: string) => string} */
export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

/** @param {string} text */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** @param {(string | false)[]} points */
const those = (points) => points.filter((point) => point !== false);

/**
 * Spells out the characters that could hide or reorder text.
 * @param {string} text
 */
const visible = (text) =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

/**
 * @param {Verdict} verdict
 * @returns {Wording}
 */
function failed({ subject, fault, firstBadSeq, reason }) {
  if (reason?.endsWith("a partial bundle was not allowed")) {
    const summary = `Event ${firstBadSeq} is marked as withheld. To check the rest, tick “Allow a partial bundle”.`;
    return { tone: "caution", title: "Not checked: a partial bundle", summary };
  }
  const titles = {
    pin: "Not the ledger of this key",
    since: subject === "bundle" ? "Does not extend the earlier head" : "Not shown to extend the earlier head",
    content: firstBadSeq === null ? "Does not verify" : `Broken at event ${firstBadSeq}`,
  };
  const summary = `${sentence(reason ?? "")} Do not rely on this file.`;
  return { tone: "bad", title: titles[fault ?? "content"], summary };
}

/** @type {(verdict: Verdict, options: Options) => string[]} */
const proven = ({ subject, size, rotations, erased, events = [], extends: earlier }, { key, since, quick }) =>
  those([
    subject === "bundle" && `The signed head covers exactly ${counted(size, "event")}, in this order.`,
    subject === "bundle" && !quick && "Every event's own signature is valid.",
    events.length > 0 && `The events below are in a ledger of ${counted(size, "event")}.`,
    earlier !== undefined && `The ledger extends its own earlier head of ${counted(earlier, "event")}.`,
    key !== undefined && "The key that you gave is one of the ledger's signing keys.",
    Boolean(since?.length) && "Nothing up to your earlier head was changed, removed or reordered.",
    rotations.length > 0 && `The old and the new key both signed ${counted(rotations.length, "key rotation")}.`,
    erased > 0 && `A signed erasure accounts for ${counted(erased, "missing body", "missing bodies")}.`,
  ]);

/** @type {(verdict: Verdict, options: Options) => string[]} */
const unproven = ({ subject, withheld }, { key, since, quick }) =>
  those([
    key === undefined && "Who wrote it.",
    subject === "report" && "That the report's text matches its receipt. “glassledger log verify” checks that.",
    subject !== "bundle" && "That this is the whole story. Other events, such as a later failure, may be left out.",
    withheld > 0 && `What is in ${counted(withheld, "withheld body", "withheld bodies")}.`,
    subject === "bundle" && quick && "That each event's own signature is valid.",
    since?.length
      ? "That the key's holder did not rewrite or drop events after your earlier head."
      : "That the key's holder did not rewrite the ledger or roll it back. An earlier head shows that.",
    "That what was recorded is true, or that the writer's clock was right.",
  ]);

/** @param {number} timeMs */
const moment = (timeMs) => new Date(timeMs).toJSON() ?? `${timeMs} ms`;

/** @type {(verdict: Verdict, options: Options) => Wording} */
export const wordingOf = (verdict, options) => {
  if (!verdict.ok) return failed(verdict);
  const { subject, withheld, events = [], key, currentKey, head } = verdict;
  const limits = [
    options.key === undefined && {
      name: "unpinned",
      why: "It agrees with its own key, but anyone could have made it. Give the verifier key to learn who did.",
    },
    withheld > 0 && { name: "partial", why: "Its exporter withheld some bodies." },
    subject === "report" && {
      name: "text not compared",
      why: "Only the receipt at the end of the report was checked. Rely on the events below, not on the report's text.",
    },
  ].filter((limit) => limit !== false);
  const shown = events.map(({ seq, timeMs, body }) => ({
    label: `Event ${seq}, ${moment(timeMs)}`,
    text: visible(body),
  }));
  const names = [
    { label: "First key", text: key ?? "" },
    ...(currentKey === key ? [] : [{ label: "Current key", text: currentKey ?? "" }]),
    { label: "Signed head: keep it for your next check", text: head ?? "" },
  ];
  const parts = [
    { heading: "Proven", points: proven(verdict, options) },
    { heading: "Not proven", points: unproven(verdict, options) },
    ...(shown.length > 0 ? [{ heading: "Events", texts: shown }] : []),
    { heading: "Ledger", texts: names },
  ];
  if (limits.length === 0) {
    const summary = `This ${subject} is intact, and belongs to the ledger of the key that you gave.`;
    return { tone: "good", title: "Verified", summary, parts };
  }
  const opening = subject === "report" ? "Receipt consistent" : "Consistent";
  const title = `${opening}, but ${limits.map(({ name }) => name).join(" and ")}`;
  return { tone: "caution", title, summary: limits.map(({ why }) => why).join(" "), parts };
};
