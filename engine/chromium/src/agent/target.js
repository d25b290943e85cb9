// The checks before input: is the target there, enabled, still, in view and uncovered, and where is it?

import { flow } from "./cause.js";
import { boxesOf, elementOf, encloses, isElement, nearest, parentOf, shadowOf, sketch } from "./dom.js";
import { nativeScrollIntoView, nativeScrollTo } from "./effects.js";
import { isDisabled } from "./facts.js";
import { boundsOf, centre, elementAt, hasArea, inView, surfaceOf } from "./geometry.js";
import { labelsOf } from "./names.js";
import { apply, now, rendered, styleOf } from "./natives.js";
import { runningAnimations } from "./scheduling.js";

const INTERACTIVE = "a[href], button, input, select, textarea, summary, [role=button], [role=link]";

/** @typedef {{obstacle: string, detail: string}} Obstacle */
/** @typedef {{x: number, y: number}} Point */

/** @type {Map<Element, [number, number]>} Where scrollers were before the checks moved them. */
const displaced = new Map();

/**
 * Whether a press on `hit` is a press on `node`.
 * @param {Node} node
 * @param {Element} hit
 */
function reaches(node, hit) {
  const element = elementOf(node);
  if (encloses(element, hit)) return true;
  if (labelsOf(element).some((label) => encloses(label, hit) && !nearest(hit, (up) => up.matches(INTERACTIVE) && encloses(label, up)))) {
    return true;
  }
  const receives = styleOf(element).pointerEvents !== "none";
  // Slotted text hits its host; an icon that ignores the pointer hands it to its button.
  if (encloses(hit, element)) return receives ? shadowOf(hit) !== null : !element.matches(INTERACTIVE) && hit !== document.body && hit !== document.documentElement;
  if (element.localName !== "input" || styleOf(element).opacity !== "0" || hit.matches(INTERACTIVE)) return false;
  // A box drawn over its own transparent input.
  const [box, parent] = [hit.getBoundingClientRect(), parentOf(element)];
  return parent !== null && encloses(parent, hit) && box.width <= 120 && box.height <= 120;
}

/**
 * @param {Node} node
 * @param {number} x
 * @param {number} y
 * @returns {Element | null} what a press at that point would land on instead of `node`
 */
export function coverAt(node, x, y) {
  const hit = elementAt(x, y) ?? document.documentElement;
  return reaches(node, hit) || reaches(surfaceOf(node), hit) ? null : hit;
}

/** A cover is named by its outermost part that does not also hold the target. @param {Element} hit @param {Node} node */
function nameCover(hit, node) {
  if (encloses(hit, node)) return `${sketch(hit).split(' "')[0]}, which takes the pointer in its place (pointer-events, inert or clipping)`;
  const named = nearest(hit, (up) => up.matches("[id], [data-testid], [role], dialog") && !encloses(up, node));
  return named && named !== hit ? `${sketch(hit)} in ${sketch(named).split(' "')[0]}` : sketch(hit);
}

/**
 * @param {Node} node
 * @param {boolean} force
 * @returns {Point | Obstacle} the middle of the part in view
 */
export function aimAt(node, force) {
  const surface = surfaceOf(node);
  const boxes = (surface === document.documentElement ? [boundsOf(surface)] : boxesOf(surface)).filter((box) => box && hasArea(box));
  if (!boxes.length) return { obstacle: "boxless", detail: "it has no size" };
  const points = boxes.flatMap((box) => (box && inView(surface, box)) ?? []).filter(hasArea).map(centre);
  if (!points.length) return { obstacle: "outside", detail: "it cannot be scrolled into view" };
  const clear = force ? points[0] : points.find(([x, y]) => !coverAt(node, x, y));
  if (clear) return { x: clear[0], y: clear[1] };
  return { obstacle: "covered", detail: nameCover(coverAt(node, ...points[0]) ?? document.documentElement, node) };
}

/**
 * Whether an enclosing frame's element takes a press at a point.
 * @param {Node} frame
 * @param {number} x
 * @param {number} y
 * @returns {Obstacle | null}
 */
export function frameObstacle(frame, x, y) {
  if (!elementAt(x, y)) return { obstacle: "outside", detail: "its frame cannot be scrolled into view" };
  const cover = coverAt(frame, x, y);
  return cover && { obstacle: "covered", detail: nameCover(cover, frame) };
}

/** @param {Node} node @returns {Obstacle | null} */
export function whyDisabled(node) {
  const element = elementOf(node);
  const control = nearest(element, (up) => up.matches(INTERACTIVE)) ?? element.closest("label")?.control;
  return isDisabled(element) || (control && isDisabled(control)) ? { obstacle: "disabled", detail: "it is disabled" } : null;
}

/** @param {Node} node */
export function rememberScroll(node) {
  for (let at = parentOf(node); at; at = parentOf(at)) {
    if (!displaced.has(at)) displaced.set(at, [at.scrollLeft, at.scrollTop]);
  }
}

/** @param {Node} node @param {ScrollLogicalPosition} block */
export async function bringIntoView(node, block) {
  rememberScroll(node);
  apply(nativeScrollIntoView, elementOf(surfaceOf(node)), [{ block, inline: "center", behavior: "instant" }]);
  // One frame delivers the scroll event, and the next whatever observers did about it.
  await rendered();
  await rendered();
}

/** @param {boolean} undo put each scroller back, since the action was refused */
export function releaseScroll(undo) {
  for (const [scroller, [left, top]] of undo ? displaced : []) {
    if (scroller.scrollLeft !== left || scroller.scrollTop !== top) apply(nativeScrollTo, scroller, [{ left, top, behavior: "instant" }]);
  }
  displaced.clear();
}

/**
 * Whether the node's middle moves from one frame to the next. A page at rest is not made to wait for frames.
 * @param {Node} node
 */
export async function isMoving(node) {
  const surface = surfaceOf(node);
  const animated = runningAnimations().some(({ target }) => encloses(target, surface));
  if (!animated && now() - flow.ambientAt > 100) return false;
  const middle = () => centre(boundsOf(surface) ?? new DOMRect());
  if (animated) await rendered();
  const [x, y] = middle();
  await rendered();
  const [laterX, laterY] = middle();
  return Math.hypot(laterX - x, laterY - y) > 0.5;
}

/** Whether a person could see the node after scrolling to it. @param {Node} node */
export function isVisible(node) {
  const surface = surfaceOf(node);
  const element = elementOf(surface);
  // A transparent input stands for the label that is drawn in its place.
  const drawn = [element, ...labelsOf(element)].some(
    (one) => styleOf(one).display === "contents" || one.checkVisibility({ opacityProperty: true, visibilityProperty: true }),
  );
  const collapsed = nearest(parentOf(surface), (up) => styleOf(up).overflow !== "visible" && up !== document.body && isFlat(up));
  const reachable = (/** @type {DOMRect} */ box) => hasArea(box) && (isInScroller(surface) || (box.right + scrollX > 0 && box.bottom + scrollY > 0));
  return drawn && !collapsed && boxesOf(surface).some(reachable) && !(isElement(surface) && /^rect\(0px, 0px/.test(styleOf(surface).clip));
}

/** @param {HTMLElement} element */
function isFlat(element) {
  return !/^(inline|contents)$/.test(styleOf(element).display) && !hasArea(element.getBoundingClientRect());
}

/** @param {Node} node */
function isInScroller(node) {
  return nearest(parentOf(node), (up) => up !== document.scrollingElement && (up.scrollTop !== 0 || up.scrollLeft !== 0)) !== null;
}
