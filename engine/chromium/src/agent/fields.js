// Entering text and choices, and reading back what the field kept.

import { ACTION, INCIDENTAL, causeNow, enter, nest } from "./cause.js";
import { activeElement, allRoots, childrenOf, elementOf, encloses, isElement, nearest } from "./dom.js";
import { nativeBlur, nativeFocus, setNativeValue } from "./effects.js";
import { input } from "./events.js";
import { holdsSecret, isDisabled, isPickerOpen, isReadOnly, secretFields, valueOf } from "./facts.js";
import { nameOf, squeeze } from "./names.js";
import { apply } from "./natives.js";
import { isEditingHost, roleOf } from "./roles.js";
import { touchFact, touched } from "./touches.js";
import { markDirty } from "./tree.js";

const TYPED = /^(email|number|password|search|tel|text|url)$/;
/** Inputs that are widgets, not text, with the form that each takes. */
const SET_FORMS = new Map(
  Object.entries({
    color: "#rrggbb",
    date: "YYYY-MM-DD",
    "datetime-local": "YYYY-MM-DDTHH:MM",
    month: "YYYY-MM",
    range: "a number",
    time: "HH:MM",
    week: "YYYY-Www",
  }),
);

/** @type {{field: any, wanted: string, before: string, read: object | null} | null} */
let entering = null;

/** @param {any} element */
export function takesText(element) {
  return element.localName === "textarea" || (element.localName === "input" && TYPED.test(element.type)) || element.isContentEditable === true;
}

/** @param {Node} node @param {(element: any) => boolean} test @returns {any[]} the outermost matches at or below it */
function fieldsIn(node, test) {
  if (!isElement(node)) return [];
  return test(node) ? [node] : childrenOf(node).flatMap((child) => fieldsIn(child, test));
}

/**
 * The field that `node` is, labels or wraps.
 * @param {Node} node
 * @param {(element: any) => boolean} test
 * @returns {any}
 */
function fieldFor(node, test) {
  const element = elementOf(node);
  const labelled = element.closest("label")?.control;
  const inner = element.isContentEditable ? [nearest(element, isEditingHost) ?? element].filter(test) : fieldsIn(element, test);
  const shown = inner.length > 1 ? inner.filter((field) => field.checkVisibility()) : inner;
  return shown.length === 1 ? shown[0] : labelled && test(labelled) ? labelled : null;
}

/** @param {Node} node */
const textFieldFor = (node) => fieldFor(node, (field) => takesText(field) || (field.localName === "input" && SET_FORMS.has(field.type)));
/** @param {Node} node @returns {HTMLSelectElement | null} */
const selectFor = (node) => elementOf(node).closest("select") ?? fieldFor(node, (field) => field.localName === "select");
/** @param {Node} node @returns {HTMLInputElement | null} */
export const fileFieldFor = (node) => fieldFor(node, (field) => field.localName === "input" && field.type === "file");

/** What a widget input makes of `text`. @param {HTMLInputElement} field @param {string} text */
function sanitised({ type }, text) {
  if (type === "range") return text.trim() && Number.isFinite(Number(text)) ? String(Number(text)) : "";
  if (type === "color") return /^#[0-9a-f]{6}$/i.test(text) ? text.toLowerCase() : "";
  const scratch = Object.assign(document.createElement("input"), { type });
  apply(setNativeValue, scratch, [text]);
  return scratch.value;
}

/**
 * @param {Node} node
 * @param {string} text
 * @returns {import("./target.js").Obstacle | {method: string, secret: boolean}}
 */
export function planTyping(node, text) {
  const field = textFieldFor(node);
  if (!field) return { obstacle: "unsupported", detail: "it does not take text" };
  if (isDisabled(field) || isReadOnly(field)) return { obstacle: "disabled", detail: `it is ${isDisabled(field) ? "disabled" : "read-only"}` };
  const form = field.localName === "input" ? SET_FORMS.get(field.type) : undefined;
  const optional = text === "" && !/^(color|range)$/.test(field.type);
  if (form && !optional && !sanitised(field, text)) return { obstacle: "format", detail: `a ${field.type} field takes ${form}` };
  return { method: form ? "set" : "keys", secret: holdsSecret(field) };
}

/** @param {HTMLSelectElement} select @param {Node} node @param {string | null} wanted null for the option that `node` is */
function optionFor(select, node, wanted) {
  const options = [...select.options];
  if (wanted === null) return options.find((option) => encloses(option, node));
  return options.find((option) => squeeze(option.label) === squeeze(wanted)) ?? options.find((option) => option.value === wanted);
}

/**
 * @param {Node} node
 * @param {string | null} wanted
 * @returns {import("./target.js").Obstacle | {method: string}}
 */
export function planChoice(node, wanted) {
  const select = selectFor(node);
  if (!select) {
    const offers = /^(button|combobox|listbox|menu|radiogroup|tablist)$/.test(roleOf(elementOf(node)));
    return offers ? { method: "presses" } : { obstacle: "unsupported", detail: "it has no options" };
  }
  const option = optionFor(select, node, wanted);
  const labels = [...select.options].slice(0, 20).map(({ label }) => `"${label}"`);
  if (!option) return { obstacle: "unsupported", detail: `it has no option "${wanted}"; it has ${labels.join(", ")}` };
  return isDisabled(option) ? { obstacle: "disabled", detail: `the option "${option.label}" is disabled` } : { method: "native" };
}

/**
 * Gives `node` the keyboard.
 * @param {Node} node
 * @returns {boolean} whether keys now go to it, or to nothing in particular
 */
export function giveFocus(node) {
  const element = textFieldFor(node) ?? selectFor(node) ?? elementOf(node);
  const holder = input.gesture === "type" || input.gesture === "select" ? element : elementOf(node);
  // Keys go to a select's open list, which chooses nothing until it closes. Losing the focus closes it.
  const listOpen = input.gesture === "select" && isPickerOpen(element);
  if (listOpen || !encloses(holder, activeElement())) {
    enter(causeNow(INCIDENTAL));
    if (listOpen) nest(nativeBlur, element, []);
    const focusable = nearest(holder, (up) => up.tabIndex >= 0 || up.hasAttribute("tabindex") || isEditingHost(up)) ?? element;
    const focus = focusable instanceof HTMLElement ? nativeFocus : focusable.focus;
    nest(focus, focusable, [{ preventScroll: true, focusVisible: true }]);
  }
  const active = activeElement();
  if (input.gesture === "type") return active !== null && encloses(holder, active);
  return active === null || encloses(holder, active) || encloses(active, holder);
}

/**
 * Selects the field's text, so that what is typed replaces it.
 * @param {Node} node
 * @param {string} text
 * @param {boolean} secret
 */
export function startTyping(node, text, secret) {
  const field = textFieldFor(node);
  if (secret) secretFields.add(field);
  markDirty(field);
  const widget = !takesText(field);
  entering = { field, wanted: widget ? sanitised(field, text) : text, before: valueOf(field) ?? "", read: null };
  if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  else if (!widget) field.select();
}

/** The browser offers no trusted way to set these, so the events that follow a person's choice are made here. @param {Element} field */
function announce(field) {
  input.delivered = true;
  touchFact(field);
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

export function setWidget() {
  if (!entering) return;
  enter(causeNow(ACTION));
  apply(setNativeValue, entering.field, [entering.wanted]);
  announce(entering.field);
}

/**
 * Moves a select, unannounced, to the option beside the wanted one, so that one trusted arrow key chooses it.
 * @param {Node} node
 * @param {string | null} wanted
 * @param {boolean} arrows whether arrow keys step through a closed select on this system
 * @returns {string | null} the key to send, or null if the choice has been made
 */
export function startChoice(node, wanted, arrows) {
  const select = selectFor(node);
  const option = select && optionFor(select, node, wanted);
  if (!select || !option) return null;
  entering = { field: select, wanted: option.label, before: valueOf(select) ?? "", read: null };
  enter(causeNow(ACTION));
  input.delivered = true;
  if (entering.before === option.label && option.selected) return null;
  const usable = (/** @type {HTMLOptionElement | undefined} */ one) => one && !one.hidden && !isDisabled(one);
  const step = [-1, 1].find((offset) => usable(select.options[option.index + offset]));
  if (arrows && step && roleOf(select) === "combobox" && activeElement() === select) {
    select.selectedIndex = option.index + step;
    return step < 0 ? "ArrowDown" : "ArrowUp";
  }
  select.selectedIndex = option.index;
  announce(select);
  return null;
}

export function startPressedChoice() {
  entering = { field: null, wanted: "", before: "", read: { kind: "unread" } };
}

/**
 * @param {string} wanted
 * @param {Node | undefined} within
 * @returns {Element | null} the one option of that name that is on show
 */
export function findOption(wanted, within) {
  const all = allRoots().flatMap((root) => [...root.querySelectorAll("*")]);
  const offered = /** @type {HTMLElement[]} */ (all).filter((element) => {
    const role = element.hasAttribute("role") || element.localName.includes("-") ? roleOf(element) : "";
    return /^(option|menuitem.*|radio|tab)$/.test(role) && element.checkVisibility({ visibilityProperty: true }) && nameOf(element, role).name === squeeze(wanted);
  });
  const inside = offered.filter((option) => !within || encloses(within, option));
  return inside.length === 1 ? inside[0] : null;
}

/** A tag input empties itself and shows the text beside it. @param {string} typed */
function isShownElsewhere(typed) {
  const word = /[\p{L}\p{N}]{2,}/u.exec(typed)?.[0];
  return word !== undefined && [...touched.nodes].some(([node, { placed }]) => placed & ACTION && node.isConnected && squeeze(node.textContent ?? "").startsWith(word));
}

/**
 * @param {boolean} freeze keep this answer, because a submit may now clear the field
 * @returns {object | null} an `Entry` of the driver
 */
export function readBack(freeze) {
  if (!entering || entering.read) return entering?.read ?? null;
  const { field, wanted, before } = entering;
  const id = field.getAttribute("id");
  // A view that renders by `innerHTML` puts a new field in the old one's place.
  const present = field.isConnected ? field : (id && document.getElementById(id)) || activeElement();
  const held = present ? valueOf(present) : undefined;
  const plain = (/** @type {string} */ text) => (field.isContentEditable ? squeeze(text) : text.replace(/\r\n?/g, "\n"));
  /** @type {object | null} */
  let entry = { kind: "altered", held: holdsSecret(field) ? "[masked]" : held };
  if (held === undefined) entry = null;
  else if (plain(held) === plain(wanted)) entry = { kind: plain(before) === plain(wanted) ? "redundant" : "kept" };
  else if (plain(held) === "" || held === before) entry = isShownElsewhere(wanted) ? entry : { kind: "lost" };
  // A full field that cuts the text to what it held has not thrown it away.
  if (held && held === before && held !== wanted && wanted.startsWith(held) && field.maxLength === held.length) entry = { kind: "altered", held: holdsSecret(field) ? "[masked]" : held };
  if (freeze) [entering.read, input.writesAtEnter] = [entry ?? { kind: "kept" }, touched.writes];
  return entry;
}

export function endEntry() {
  entering = null;
}
