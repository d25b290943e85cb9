// The integrity page: verifying, what was and was not checked, the pin, and countersigning.

import { demands, tell, tellUnable, tellVerdict, verify } from "./check.js";
import { onSubmit, send } from "./commands.js";
import { countersign } from "./countersign.js";
import { byId, counted, element } from "./dom.js";
import { refresh } from "./live.js";
import { forget, recall, remember } from "./memory.js";

/** @typedef {import("./check.js").Verdict} Verdict */
/** @typedef {import("./check.js").Demands} Demands */
/** @typedef {[state: "pass" | "fail" | "unchecked", name: string, detail: string]} Row */

const WORDS = { pass: "verified", fail: "failed", unchecked: "not checked" };
const progress = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));
const signing = byId("countersign");

/** The head that has just verified, and nothing after a failure. @type {string | null} */
let head = null;
/** @type {{key?: string, head?: string}} */
let given = {};

/** @param {Verdict | null} verdict @param {Demands} demanded @returns {Row[]} */
function rows(verdict, { key, since, quick }) {
  const ok = verdict?.ok ? verdict : null;
  /** @param {string} fault @param {unknown} asked @returns {Row[0]} */
  const state = (fault, asked) => (verdict?.fault === fault ? "fail" : ok && asked ? "pass" : "unchecked");
  const gone = ok?.erased ? ` ${counted(ok.erased, "event")} erased, each by a signed erasure.` : "";
  const hidden = ok?.withheld ? ` ${counted(ok.withheld, "event")} withheld, whose bodies could not be checked.` : "";
  const rotated = ok?.rotations.length ? ` The key was handed over at event ${ok.rotations.join(", ")}.` : "";
  return [
    [state("content", true), "Bodies, chain, tree and head", `Every hash is recomputed, and the signed head must cover exactly these events.${gone}${hidden}${rotated}`],
    [state("", !quick), "Each event's own signature", quick ? "The head's signature already fixes their content and order. Press “Check every signature” for these too." : "One by one, under the key in force."],
    [state("pin", key), "Author", key ? "The ledger must be signed by the pinned key." : "Unpinned: no key was known before this check."],
    [state("since", since.length), "History", since.length ? "The ledger must extend the head that was seen before." : "No earlier head was known, so a rollback would not show."],
  ];
}

/** @param {Verdict | null} verdict @param {Demands} demanded */
function show(verdict, demanded) {
  const item = (/** @type {Row} */ [state, name, detail]) =>
    element("li", {}, element("span", { class: `badge ${state}` }, WORDS[state]), element("span", { class: "muted" }, element("strong", {}, name), detail));
  byId("checks").replaceChildren(...rows(verdict, demanded).map(item));
  const [memory, day] = [recall(), (/** @type {string} */ time) => `${time.slice(0, 16).replace("T", " ")} UTC`];
  const key = memory?.key ?? given.key;
  const facts = {
    Key: key ? element("code", {}, key) : "None is pinned.",
    ...(memory && { Pinned: `${day(memory.pinnedAt)}. Compare it with “glassledger log key --current”, got from the owner.` }),
    ...(memory && { "Last head": `${counted(memory.size, "event")}, seen ${day(memory.seenAt)}` }),
  };
  byId("memory").replaceChildren(...Object.entries(facts).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  byId("forget").hidden = !memory;
  signing.querySelector("button")?.toggleAttribute("disabled", !head);
}

/** @param {boolean} quick */
async function check(quick) {
  const demanded = demands(given, quick);
  head = null;
  show(null, demanded);
  tell("unchecked", "Verifying…", quick ? "Recomputing every hash." : "Checking every hash and every signature.");
  Object.assign(progress, { hidden: false, max: Number(byId("status").dataset.size) || 1, value: 0 });
  try {
    const verdict = await verify(demanded, (events) => (progress.value = events));
    head = verdict.ok ? verdict.head : null;
    tellVerdict(verdict, demanded);
    if (head && verdict.currentKey && remember(verdict.currentKey, head, verdict.size) && !demanded.key) {
      byId("status").querySelector("[data-part=detail]")?.append(" The key is pinned from now on.");
    }
    show(verdict, demanded);
  } catch (error) {
    tellUnable(/** @type {Error} */ (error));
  }
  progress.hidden = true;
}

byId("again").addEventListener("click", () => check(true));
byId("full").addEventListener("click", () => check(false));
byId("forget").addEventListener("click", () => {
  if (!confirm("Forget the pinned key and the last head? They may be your only evidence of a rollback.")) return;
  forget();
  check(true);
});
onSubmit(byId("given"), async (fields) => {
  given = { key: fields.key.trim(), head: fields.head.trim() && fields.head };
  byId("status").scrollIntoView({ block: "nearest" });
  check(true);
  return [];
});
onSubmit(signing, async ({ name }) => {
  if (!head) throw new Error("Verify the ledger first.");
  const { note, key } = await countersign(head, name);
  const file = element("a", { href: URL.createObjectURL(new Blob([note])), download: "glassledger-head.txt" }, "Save the countersigned head");
  const recorded = "record" in signing.dataset ? await send("countersign", { head: note, key }) : null;
  await refresh();
  const said = recorded ? `Countersigned, and recorded as event ${recorded.ledger.seq}. ` : "Countersigned. This link cannot write, so the ledger does not record it. ";
  return [element("p", {}, said, file), element("p", { class: "muted" }, "Your key: ", element("code", {}, key))];
});
check(true);
