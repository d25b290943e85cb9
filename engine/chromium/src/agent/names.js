// An element's accessible name, after the W3C's computation.

import { childrenOf, isElement } from "./dom.js";
import { styleOf } from "./natives.js";
import { NAMED_BY_CONTENT, aria } from "./roles.js";

const LABELABLE = /^(button|input|meter|output|progress|select|textarea)$/;
/** The child that names its parent. */
const CAPTIONS = new Map(Object.entries({ fieldset: "legend", figure: "figcaption", svg: "title", table: "caption" }));
/** Elements whose children are not rendered as such. */
export const OPAQUE = /^(audio|canvas|frame|iframe|img|input|meter|noscript|object|progress|script|style|template|textarea|title|video)$/;
const DEEPEST = 64;

/** @type {WeakSet<Node>} Elements that lend their text to another's name. */
export const lenders = new WeakSet();
/** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} `labels` searches the whole document on each use. */
const labelIndex = new Map();

export function forgetLabels() {
  labelIndex.clear();
}

/** @param {string} text */
export function squeeze(text) {
  return text.replace(/[\s\u0085]+/g, " ").trim();
}

/** @param {Element} element */
export function isLabelable(element) {
  return LABELABLE.test(element.localName) || element.localName.includes("-");
}

/**
 * @param {Element} control
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(control) {
  const root = /** @type {Document} */ (control.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map()));
    for (const label of root.querySelectorAll("label")) {
      const labelled = label.control;
      if (labelled) index.set(labelled, [...(index.get(labelled) ?? []), label]);
    }
  }
  return index.get(control) ?? [];
}

/** @param {string} display */
export function isInline(display) {
  return display === "inline" || display === "contents";
}

/**
 * The text that a subtree gives to a name.
 * @param {Node} node
 * @param {Element | null} named the element being named, which gives nothing to itself
 * @param {boolean} [evenHidden]
 * @param {number} [depth]
 * @returns {string}
 */
export function spokenText(node, named, evenHidden = false, depth = 0) {
  let text = "";
  for (const child of depth < DEEPEST ? childrenOf(node) : []) {
    if (child.nodeType === 3) text += child.nodeValue;
    if (!isElement(child) || child === named) continue;
    const { display, visibility } = styleOf(child);
    const hidden = display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true";
    if (hidden && !evenHidden) continue;
    const tag = child.localName;
    const given = aria(child, "label")?.trim() || (tag === "img" && child.getAttribute("alt")) || (tag === "svg" && captionOf(child));
    const inner = given || (OPAQUE.test(tag) || tag === "select" ? "" : spokenText(child, named, evenHidden, depth + 1));
    text += isInline(display) && !given && tag !== "br" ? inner : ` ${inner} `;
  }
  return text;
}

/** @param {Element} element */
function captionOf(element) {
  const tag = CAPTIONS.get(element.localName);
  const caption = tag && childrenOf(element).find((child) => isElement(child) && child.localName === tag);
  return caption ? spokenText(caption, null) : "";
}

/** @param {HTMLElement} element */
function borrowedName(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const parts = ids.flatMap((id) => root.getElementById?.(id) ?? []).map((lender) => {
    lenders.add(lender);
    const hidden = styleOf(lender).display !== "contents" && !lender.checkVisibility({ visibilityProperty: true });
    return aria(lender, "label") || spokenText(lender, lender === element ? null : element, hidden);
  });
  return parts.join(" ");
}

/** @param {HTMLElement} element */
function nativeName(element) {
  const labels = isLabelable(element) ? labelsOf(element) : [];
  for (const label of labels) lenders.add(label);
  const labelled = squeeze(labels.map((label) => aria(label, "label") || spokenText(label, element)).join(" "));
  if (labelled) return labelled;
  switch (element.localName) {
    case "input": {
      const { type, value, alt } = /** @type {HTMLInputElement} */ (element);
      const unnamed = { submit: "Submit", reset: "Reset", button: "", image: alt || "Submit" }[type];
      return unnamed === undefined ? "" : (type !== "image" && value) || unnamed;
    }
    case "img":
    case "area":
      return element.getAttribute("alt") ?? "";
    case "option":
    case "optgroup":
      return /** @type {HTMLOptionElement} */ (element).label;
    default:
      return captionOf(element);
  }
}

/** Text from `::before` and `::after`, without the private characters of icon fonts. @param {Element} element */
function generatedText(element) {
  const texts = ["::before", "::after"].map((pseudo) => /^"(.*)"$/.exec(styleOf(element, pseudo).content)?.[1] ?? "");
  return texts.join("").replace(/\p{Co}/gu, "");
}

/**
 * @param {HTMLElement} element
 * @param {string} role
 * @returns {{name: string, volatile: boolean}} `volatile` if the name can change with no mutation of the element
 */
export function nameOf(element, role) {
  const byContent = NAMED_BY_CONTENT.has(role);
  const name =
    squeeze(borrowedName(element)) ||
    squeeze(aria(element, "label") ?? "") ||
    squeeze(nativeName(element)) ||
    (byContent ? squeeze(spokenText(element, null)) : "");
  if (name) return { name, volatile: false };
  const volatile = byContent && (role === "button" || role === "link");
  const hint = role === "generic" ? null : element.getAttribute("title") || element.getAttribute("placeholder") || aria(element, "placeholder");
  return { name: (volatile ? squeeze(generatedText(element)) : "") || squeeze(hint ?? ""), volatile };
}
