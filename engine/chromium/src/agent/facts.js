// An element's value and states.

import { internals, nearest } from "./dom.js";
import { styleOf } from "./natives.js";
import { aria, isEditingHost } from "./roles.js";

const TOGGLES = /^(checkbox|menuitemcheckbox|menuitemradio|radio|switch)$/;
const RANGES = /^(meter|progressbar|scrollbar|separator|slider|spinbutton)$/;
const CONTROLS = /^(button|checkbox|combobox|link|listbox|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
const VALUELESS_INPUTS = /^(button|checkbox|image|radio|reset|submit)$/;

/** @type {WeakSet<Element>} Fields that hold, or once hid, a secret. Revealing a password does not unmask it. */
export const secretFields = new WeakSet();

/** @typedef {Record<string, string | boolean | undefined>} Facts */

/** @param {HTMLElement} element */
function hidesText(element) {
  if (element.localName !== "input") return false;
  const { type } = /** @type {HTMLInputElement} */ (element);
  return type === "password" || (type === "text" && /disc|circle|square/.test(styleOf(element).getPropertyValue("-webkit-text-security")));
}

/** @param {HTMLElement} element */
export function holdsSecret(element) {
  if (hidesText(element) || /-password\b/.test(element.getAttribute("autocomplete") ?? "")) secretFields.add(element);
  return secretFields.has(element);
}

/**
 * What a user has entered or chosen, or undefined if the element takes nothing.
 * @param {any} element
 * @returns {string | undefined}
 */
export function valueOf(element) {
  switch (element.localName) {
    case "input":
      if (element.type === "file") return [...element.files].map((file) => file.name).join(", ");
      return VALUELESS_INPUTS.test(element.type) ? undefined : element.value;
    case "textarea":
      return element.value;
    case "select":
      return [...element.selectedOptions].map((option) => option.label).join(", ");
    case "progress":
    case "meter":
      return element.hasAttribute("value") ? String(element.value) : undefined;
    default:
      return isEditingHost(element) ? element.innerText.replaceAll("\u00a0", " ").replace(/\n+$/, "") : undefined;
  }
}

/** @param {HTMLElement} element */
export function isDisabled(element) {
  return element.matches(":disabled") || nearest(element, (up) => aria(up, "disabled") === "true") !== null;
}

/** @param {HTMLElement} element */
export function isReadOnly(element) {
  return (/^(input|textarea)$/.test(element.localName) && element.hasAttribute("readonly")) || aria(element, "readonly") === "true";
}

/** @param {any} element @returns {boolean | undefined} */
function expansionOf(element) {
  if (element.localName === "summary") return element.parentElement?.open;
  if (element.localName === "select") return isPickerOpen(element) || undefined;
  return element.popoverTargetElement?.matches(":popover-open");
}

const knowsOpen = CSS.supports("selector(:open)");
/** A select's list is a window of the browser's, which no capture shows. @param {Element} element */
export function isPickerOpen(element) {
  return knowsOpen && element.localName === "select" && element.matches(":open");
}

/**
 * Changes whenever a fact does that no mutation announces; "" for an element that has none.
 * @param {any} element
 * @param {string} tag
 */
export function liveStamp(element, tag) {
  switch (tag) {
    case "input":
      return `${element.checked}${element.indeterminate}${element.value}`;
    case "textarea":
      return `.${element.value}`;
    case "select":
    case "summary":
      return `${expansionOf(element)}`;
    case "option":
      return `${element.selected}${element.label}`;
    case "button":
      return element.hasAttribute("popovertarget") ? `${expansionOf(element)}` : "";
    default:
      return internals.has(element) ? `${Math.random()}` : "";
  }
}

/**
 * @param {any} element
 * @param {string} role
 * @returns {Facts} all but the role, the title and an element's plain text
 */
export function factsOf(element, role) {
  /** @param {string} name @returns {boolean | undefined} */
  const flag = (name) => ({ true: true, false: false, mixed: false })[aria(element, name) ?? ""];
  /** @param {string} name */
  const set = (name) => !/^(false|)$/.test(aria(element, name) ?? "") || undefined;
  const native = element.localName === "input" && /^(checkbox|radio)$/.test(element.type);
  const id = element.getAttribute("id") || undefined;
  const testId = element.getAttribute("data-testid") || undefined;
  const ranged = RANGES.test(role) ? aria(element, "valuetext") ?? aria(element, "valuenow") ?? undefined : undefined;
  return {
    identifier: id ?? testId,
    testId: id && testId,
    value: valueOf(element) ?? ranged,
    checked: native ? element.checked : TOGGLES.test(role) ? flag("checked") ?? false : flag("checked"),
    pressed: flag("pressed"),
    expanded: flag("expanded") ?? expansionOf(element),
    selected: element.localName === "option" ? element.selected : flag("selected"),
    mixed: (native ? element.indeterminate : [aria(element, "checked"), aria(element, "pressed")].includes("mixed")) || undefined,
    current: set("current"),
    disabled: (CONTROLS.test(role) ? isDisabled(element) : flag("disabled")) || undefined,
    readonly: isReadOnly(element) || undefined,
    required: (CONTROLS.test(role) && element.hasAttribute("required")) || set("required"),
    invalid: set("invalid"),
    busy: set("busy"),
    protected: hidesText(element) || undefined,
  };
}
