// Where the focus went, and a look at the page as if it had stayed.

import { flow } from "./cause.js";
import { activeElement, elementOf, encloses } from "./dom.js";
import { effects, nativeBlur, nativeFocus } from "./effects.js";
import { input, watchEvents } from "./events.js";
import { takesText } from "./fields.js";
import { apply, rendered } from "./natives.js";
import { runningAnimations } from "./scheduling.js";

/** @typedef {{element: HTMLElement | null, ring: boolean}} Focus */

/** @returns {Focus} */
function currentFocus() {
  const element = activeElement();
  return { element, ring: element?.matches(":focus-visible") ?? false };
}

export const focusAt = { baseline: /** @type {Focus} */ ({ element: null, ring: false }) };
/** @type {{focus: Focus, selection: [Node, number, Node, number] | null} | null} */
let parked = null;

/** Listens inside each shadow root around `node`. @param {Node | null} node */
export function watchRootsAround(node) {
  for (let root = node?.getRootNode(); root?.nodeType === 11; root = /** @type {ShadowRoot} */ (root).host.getRootNode()) watchEvents(root);
}

export function markFocus() {
  focusAt.baseline = currentFocus();
  watchRootsAround(focusAt.baseline.element);
}

/** @returns {string} a `FocusMove` of the driver */
export function focusMove() {
  const { element } = currentFocus();
  if (element === focusAt.baseline.element) return "none";
  const { target, gesture } = input;
  if (!element || /^(iframe|frame)$/.test(element.localName) || effects.doubts.size) return "incidental";
  if (gesture === "key" || gesture === "type") return "directed";
  const labelled = target && elementOf(target).closest("label")?.control === element;
  const onTarget = target !== null && (encloses(element, target) || encloses(target, element));
  if (onTarget || labelled) return takesText(element) && !element.hasAttribute("readonly") ? "directed" : "incidental";
  return effects.focused.has(element) ? "directed" : "incidental";
}

/** @returns {HTMLElement[]} the elements whose focus paint may have come or gone */
export function refocused() {
  const [{ element, ring }, { baseline }] = [currentFocus(), focusAt];
  return element === baseline.element && ring === baseline.ring ? [] : [element, baseline.element].flatMap((one) => one ?? []);
}

/** Moves the focus, and jumps to the end of the transitions that follow. @param {Focus} focus */
function placeFocus({ element, ring }) {
  const earlier = new Set(runningAnimations().map(({ animation }) => animation));
  const active = activeElement();
  if (active === element) return;
  flow.ticks++;
  if (element instanceof HTMLElement) apply(nativeFocus, element, [{ preventScroll: true, focusVisible: ring }]);
  if (active instanceof HTMLElement && activeElement() === active) apply(nativeBlur, active, []);
  for (const { animation, remaining } of runningAnimations()) {
    if (!earlier.has(animation) && Number.isFinite(remaining)) animation.finish();
  }
}

export function muteFocus() {
  input.muted = true;
  const selection = getSelection();
  const { anchorNode, focusNode } = selection ?? {};
  const ends = selection && anchorNode && focusNode ? [anchorNode, selection.anchorOffset, focusNode, selection.focusOffset] : null;
  parked = { focus: currentFocus(), selection: /** @type {any} */ (ends) };
}

export function putFocusBack() {
  placeFocus(focusAt.baseline);
}

export function returnFocus() {
  if (!parked) return;
  // Setting a selection can move the focus, so it goes first.
  const inField = parked.focus.element?.matches("input, textarea");
  if (parked.selection?.[0].isConnected && !inField) getSelection()?.setBaseAndExtent(...parked.selection);
  placeFocus(parked.focus);
  parked = null;
}

/** The events of the transitions that the moves started come with the next frame, and are muted too. */
export async function unmuteFocus() {
  await rendered();
  input.muted = false;
}
