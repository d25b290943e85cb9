// Who may have drawn where since the baseline.

import { ACTION, INCIDENTAL, OURS, PRESS, THEIRS, UNKNOWN, cameLate, flow } from "./cause.js";
import { activeElement, allRoots, elementOf, encloses, isElement, nearest } from "./dom.js";
import { input, motionKinds } from "./events.js";
import { isPickerOpen } from "./facts.js";
import { takesText } from "./fields.js";
import { focusAt, refocused } from "./focus.js";
import { boundsOf, centre, grown, hasArea, inView, meet, surfaceOf, union, viewport } from "./geometry.js";
import { isInline, labelsOf } from "./names.js";
import { styleOf } from "./natives.js";
import { runningAnimations } from "./scheduling.js";
import { sketch } from "./sketch.js";
import { recentlyStyled, touched } from "./touches.js";

/** @typedef {import("./geometry.js").Box} Box */

/** With more touched elements than this, the whole viewport stands for them. */
const MOST_BOXES = 300;
/** Room for outlines and shadows. */
const RING = 8;
/** Room for how far something moves between being measured and being captured. */
const DRIFT = 48;
const SELF_MOVING =
  "img[src*='.gif' i], img[src*='.webp' i], img[src*='.apng' i], img[src^='data:image/gif'], video, marquee, progress:not([value]), animate, animateMotion, animateTransform";

const base = {
  /** @type {Set<Animation>} */ animations: new Set(),
  /** @type {Map<Element, Box | null>} Elements in motion, and where they were. */ movers: new Map(),
  /** @type {Box[]} What a press takes away of itself: a selection, and what hovering had brought up. */ fleeting: [],
  /** @type {Box | null} */ target: null,
  /** @type {string} */ extent: "",
  shifts: 0,
};
const shiftObserver = new PerformanceObserver((list) => void (base.shifts += list.getEntries().length));
shiftObserver.observe({ type: "layout-shift" });

const extent = () => `${document.documentElement?.scrollWidth} ${document.documentElement?.scrollHeight}`;

/** @returns {Box[]} */
function selectionBoxes() {
  const selection = getSelection();
  return selection?.type === "Range" ? [selection.getRangeAt(0).getBoundingClientRect()].map((box) => grown(box, 2)) : [];
}

const search = { ticks: -1, found: /** @type {Element[]} */ ([]) };

/** @returns {Element[]} what animates with neither script nor style */
function selfMoving() {
  if (search.ticks !== flow.ticks) [search.ticks, search.found] = [flow.ticks, allRoots().flatMap((root) => [...root.querySelectorAll(SELF_MOVING)])];
  return search.found.filter((element) => !(/** @type {any} */ (element).paused)).map((element) => element.closest("svg") ?? element);
}

/** @returns {boolean} whether the pixels stay as they are until some task runs */
export function isStill() {
  return !runningAnimations().length && !selfMoving().length;
}

/** Called while the touches are still those of the approach. */
export function markPaint() {
  const approached = [...touched.nodes].filter(([node, { placed, fact, style }]) => (placed | fact | style) & INCIDENTAL && !encloses(node, input.target));
  const running = runningAnimations();
  const moving = [...running.map(({ target }) => target), ...recentlyStyled];
  recentlyStyled.clear();
  shiftObserver.takeRecords();
  Object.assign(base, {
    animations: new Set(running.map(({ animation }) => animation)),
    movers: new Map(moving.slice(0, MOST_BOXES).map((element) => [element, boundsOf(element)])),
    fleeting: [...selectionBoxes(), ...approached.slice(0, MOST_BOXES).flatMap(([node]) => boundsOf(node) ?? []).map((box) => grown(box, 2 * RING))],
    target: input.target && boundsOf(surfaceOf(input.target)),
    extent: extent(),
    shifts: 0,
  });
}

/** @returns {(ReturnType<typeof runningAnimations>[number] & {kinds: number})[]} with the kinds of cause behind each */
export function animationsByCause() {
  return runningAnimations().map((running) => ({
    ...running,
    kinds: base.animations.has(running.animation) ? THEIRS : motionKinds(running.target),
  }));
}

/** Text that changes may have been longer, so its whole line counts. @param {HTMLElement} element @returns {Box | null} */
function lineOf(element) {
  const [own, block] = [element, nearest(element, (up) => !styleOf(up).display.startsWith("inline") && !isInline(styleOf(up).display))].map(
    (one) => one && boundsOf(one),
  );
  return own && block ? { ...own, left: Math.min(own.left, block.left), right: Math.max(own.right, block.right) } : own;
}

/** @param {Element} element @returns {Box | null} all that it may have covered */
function sweptBy(element) {
  const [earlier, present] = [base.movers.get(element), boundsOf(element)];
  const swept = union([earlier, present].flatMap((box) => box ?? []));
  if (!swept || !present) return swept && grown(swept, RING);
  const [[x, y], [earlierX, earlierY]] = [centre(present), centre(earlier ?? present)];
  // Something that turns sweeps a square about 1.4 times its own.
  const turn = Math.min(DRIFT, Math.max(swept.right - swept.left, swept.bottom - swept.top) / 4);
  return grown(swept, Math.hypot(x - earlierX, y - earlierY) > 2 ? DRIFT : RING + (base.movers.has(element) ? turn : 0));
}

/** @param {(Box | null)[]} boxes */
function withinViewport(boxes) {
  return boxes.flatMap((box) => (box && meet(box, viewport())) ?? []);
}

/**
 * @param {Element[]} scrolledByOthers
 * @returns {object} a `Paint` of the driver, in this frame's pixels
 */
export function paintReport(scrolledByOthers) {
  /** @type {(Box | null)[][]} */
  const [ours, others] = [[], [...base.fleeting, ...scrolledByOthers.map(boundsOf)]];
  let kindsDrawn = 0;
  for (const [node, { placed, fact, style, drawn, text }] of touched.nodes) {
    const kinds = placed | fact | style | drawn | text;
    if (!isElement(node) || !kinds || !node.isConnected) continue;
    const sheet = /^(link|style)$/.test(node.localName);
    if (kinds & OURS) kindsDrawn |= kinds;
    if (kinds & OURS && ours.length <= MOST_BOXES) ours.push(sheet || ours.length === MOST_BOXES ? viewport() : boundsOf(surfaceOf(node)));
    if (!(kinds & (THEIRS | INCIDENTAL | UNKNOWN)) || others.length > MOST_BOXES) continue;
    if (sheet || others.length === MOST_BOXES) others.push(viewport());
    else others.push(text & ~OURS ? lineOf(node) : sweptBy(node));
  }
  const animations = animationsByCause();
  const strangers = animations.filter(({ kinds }) => !(kinds & OURS)).map(({ target }) => target);
  const animated = [...base.animations].flatMap((animation) => /** @type {KeyframeEffect} */ (animation.effect)?.target ?? []);
  for (const element of new Set([...strangers, ...animated, ...selfMoving()])) others.push(sweptBy(element));

  const active = activeElement();
  if (active && takesText(active)) others.push(boundsOf(active));
  if (input.carried && !(kindsDrawn & ACTION)) others.push(...ours.map((box) => box && grown(box, RING)));
  if (input.gesture === "doublePress" || input.gesture === "drag") others.push(...selectionBoxes());
  const rings = refocused().map((element) => boundsOf(element)).map((box) => box && grown(box, RING));
  // The same element's ring came or went, which putting the focus back would not undo.
  if (rings.length === 2 && refocused()[0] === refocused()[1]) others.push(rings[0]);
  const background = (touched.any & (THEIRS | INCIDENTAL | UNKNOWN)) !== 0;
  if (background && extent() !== base.extent) others.push({ ...viewport(), left: innerWidth - 20 }, { ...viewport(), top: innerHeight - 20 });
  const shifts = base.shifts + shiftObserver.takeRecords().length;
  return {
    target: base.target && meet(base.target, viewport()),
    byAction: withinViewport(ours),
    beyondPress: (kindsDrawn & (ACTION | PRESS)) !== PRESS && kindsDrawn !== 0,
    byOthers: withinViewport(others),
    focus: withinViewport(rings),
    carets: withinViewport(focusAt.baseline.element && takesText(focusAt.baseline.element) ? [boundsOf(focusAt.baseline.element)] : []),
    sketch: window === top ? sketch() : null,
    busy: cameLate || flow.ambientAt > touched.since,
    shifted: background && (shifts > 0 || (touched.removed & ~OURS) !== 0),
    animating: animations.some(({ kinds }) => kinds & OURS),
  };
}

/**
 * Where a change to `node` should show. A transparent box counts: a message that stays transparent is a fault.
 * @param {Node} node
 * @returns {Box | null}
 */
export function visibleBoxOf(node) {
  if (!node.isConnected || node === document || nearest(node, isPickerOpen)) return null;
  const surface = surfaceOf(node);
  const element = elementOf(surface);
  const parts = styleOf(element).opacity === "0" && surface === element ? [surface, ...labelsOf(element)] : [surface];
  const box = union(parts.flatMap((part) => boundsOf(part) ?? []));
  const shown = box && hasArea(box) ? inView(surface, box) : null;
  return shown && hasArea(shown) ? shown : null;
}
