// An element's ARIA role.

import { internals, nearest, parentOf } from "./dom.js";

/** @param {Record<string, string>} table of each role's keys */
const byKey = (table) => new Map(Object.entries(table).flatMap(([role, keys]) => keys.split(" ").map((key) => [key, role])));

const BY_TAG = byKey({
  article: "article",
  blockquote: "blockquote",
  button: "button summary",
  canvas: "canvas",
  caption: "caption",
  cell: "td",
  complementary: "aside",
  definition: "dd",
  dialog: "dialog",
  figure: "figure",
  form: "form",
  group: "address details fieldset optgroup",
  heading: "h1 h2 h3 h4 h5 h6",
  iframe: "iframe frame",
  list: "menu ol ul",
  listitem: "li",
  main: "main",
  meter: "meter",
  navigation: "nav",
  option: "option",
  paragraph: "p",
  progressbar: "progress",
  row: "tr",
  search: "search",
  separator: "hr",
  status: "output",
  table: "table",
  term: "dt",
  textbox: "textarea",
  video: "video",
  audio: "audio",
});
const BY_INPUT_TYPE = byKey({
  button: "button file image reset submit",
  checkbox: "checkbox",
  radio: "radio",
  searchbox: "search",
  slider: "range",
  spinbutton: "number",
});
const SYNONYMS = byKey({ generic: "none presentation", img: "image" });

/** Roles whose name is their text. */
export const NAMED_BY_CONTENT = new Set(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio rowheader switch tab tooltip treeitem".split(" "),
);

/**
 * An ARIA attribute, or the default that a custom element gives it.
 * @param {Element} element
 * @param {string} name without `aria-`
 * @returns {string | null}
 */
export function aria(element, name) {
  const own = element.getAttribute(`aria-${name}`);
  const defaults = /** @type {any} */ (own === null && internals.get(element));
  if (!defaults) return own;
  const property = Object.keys(ElementInternals.prototype).find((key) => key.toLowerCase() === `aria${name}`);
  return property ? defaults[property] : null;
}

/** Whether the element is the outermost of an editable region. @param {HTMLElement} element */
export function isEditingHost(element) {
  return element.hasAttribute("contenteditable") && element.isContentEditable && !parentOf(element)?.isContentEditable;
}

/** @param {HTMLElement} element */
export function roleOf(element) {
  const given = (element.getAttribute("role") ?? internals.get(element)?.role)?.trim().toLowerCase().split(/\s+/)[0];
  const role = given && /^[a-z-]{1,40}$/.test(given) ? SYNONYMS.get(given) ?? given : "";
  if (role && !(role === "generic" && element.matches("a[href], button, input, select, textarea"))) return role;
  if (isEditingHost(element)) return "textbox";
  const labelled = () => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");
  const inSection = () => nearest(parentOf(element), (up) => /^(article|aside|main|nav|section)$/.test(up.localName));
  switch (element.localName) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "generic";
    case "input": {
      const implied = BY_INPUT_TYPE.get(/** @type {HTMLInputElement} */ (element).type) ?? "textbox";
      return element.hasAttribute("list") && implied.endsWith("box") && implied !== "checkbox" ? "combobox" : implied;
    }
    case "select":
      return element.hasAttribute("multiple") || Number(element.getAttribute("size")) > 1 ? "listbox" : "combobox";
    case "img":
      return element.getAttribute("alt") === "" && !labelled() ? "generic" : "img";
    case "svg":
      return labelled() || element.querySelector(":scope > title") ? "img" : "generic";
    case "section":
      return labelled() ? "region" : "generic";
    case "header":
      return inSection() ? "generic" : "banner";
    case "footer":
      return inSection() ? "generic" : "contentinfo";
    case "th":
      return element.getAttribute("scope")?.startsWith("row") ? "rowheader" : "columnheader";
    default:
      return BY_TAG.get(element.localName) ?? "generic";
  }
}
