// One operation in this document, from arming to the report of what it did.

import { ACTION, AMBIENT, INCIDENTAL, LOAD, OURS, THEIRS, UNKNOWN, ambient, become, causeNow, flow, isDormant, isFollowed, ownsFlow, unfenced } from "./cause.js";
import { relay } from "./channels.js";
import { elementOf, sketch } from "./dom.js";
import { clearEffects, effects, scrollMoves, wroteStorage } from "./effects.js";
import { endLoading, input } from "./events.js";
import { endEntry, readBack } from "./fields.js";
import { focusMove, markFocus, watchRootsAround } from "./focus.js";
import { clearHandlers, handlers } from "./handlers.js";
import { NativePromise, later, listen, now, scriptless } from "./natives.js";
import { animationsByCause, isStill, markPaint, paintReport } from "./paint.js";
import { markProbe, probeReport } from "./probe.js";
import { runningAnimations } from "./scheduling.js";
import { coverAt } from "./target.js";
import { clearTouches, touch, touched } from "./touches.js";
import { flushMutations } from "./tree.js";
import { SHORT_MS, currentWork, expectedRequests } from "./work.js";

/** A keyframe animation longer than this, such as a toast's countdown, is treated like a long timer. */
const LONG_ANIMATION_MS = 1000;
/** Loading that no operation waits for stops being watched this long after the `load` event. */
const LOAD_WATCH_MS = 5000;

/** @type {Set<Animation>} Running before the driver hovered or focused. */
let standing = new Set();

/** @param {string} operation "" to stop watching */
function setOperation(operation) {
  flushMutations();
  flow.operation = operation;
  flow.rest = causeNow(UNKNOWN);
  flow.posted.length = 0;
  become(flow.rest);
}

listen(window, "load", () => {
  if (!ownsFlow) return;
  later(endLoading);
  later(() => flow.operation === LOAD && disarm(), { delay: LOAD_WATCH_MS });
});

/**
 * @param {string} operation
 * @param {string} gesture
 * @param {string[]} expected regular expressions
 * @param {Node | undefined} target if it is in this document
 */
export function arm(operation, gesture, expected, target) {
  watchRootsAround(target ?? null);
  if (flow.operation !== operation) setOperation(operation);
  expectedRequests.splice(0, Infinity, ...expected.map((source) => new RegExp(source)));
  Object.assign(input, { gesture, target: target ? elementOf(target) : null, sending: false, missed: "", delivered: false, carried: false, writesAtEnter: NaN, foreign: false, muted: false });
  clearTouches();
  standing = new Set(runningAnimations().map(({ animation }) => animation));
  endEntry();
}

/** Jumps to the end of the transitions that hovering or focusing started. */
export function finishApproach() {
  for (const { animation, remaining } of runningAnimations()) {
    if (!standing.has(animation) && Number.isFinite(remaining)) animation.finish();
  }
}

/** @returns {{ticks: number, still: boolean}} what tells whether an earlier capture still holds */
export function markBaseline() {
  flushMutations();
  markPaint();
  clearTouches();
  clearEffects();
  clearHandlers();
  markFocus();
  markProbe();
  Object.assign(relay, { fromFrame: false, requested: false, failed: [], thrown: [] });
  input.sending = true;
  // Hover rules may restyle anything, and for this gesture that is the point.
  if (input.gesture === "hover" && input.target) touch(input.target, "style", ACTION);
  return { ticks: flow.ticks, still: isStill() };
}

/**
 * Lets the next press through only if it lands on `node`.
 * @param {Node | undefined} node undefined if the press is meant for another document
 */
export function guardPress(node) {
  input.missed = "";
  input.guard = (x, y) => (node ? coverAt(node, x, y) : coverAt(document.createElement("p"), x, y));
}

/** @returns {{label: string, awaited: boolean, due: number, optional: boolean}[]} */
function outstanding() {
  const time = now();
  const work = currentWork().filter(({ cause }) => isFollowed(cause)).map(({ label, cause, awaitedUntil, due, optional, scheduled }) => {
    const dormant = scheduled && !due && isDormant(cause);
    return { label, awaited: awaitedUntil > time && !dormant, due: dormant ? time + SHORT_MS : due, optional };
  });
  for (const { animation, target, remaining, kinds } of flow.operation === LOAD ? [] : animationsByCause()) {
    const label = `an animation of ${sketch(target).split(' "')[0]}`;
    const endless = !Number.isFinite(remaining);
    const short = remaining <= LONG_ANIMATION_MS || animation instanceof CSSTransition;
    if (kinds & OURS) work.push({ label, awaited: short, due: endless ? 0 : time + remaining, optional: endless });
    // The paint of focus is left to come to rest, so that it can be told from the action's.
    else if (!(kinds & THEIRS) && remaining <= 2 * SHORT_MS) work.push({ label: "", awaited: true, due: 0, optional: true });
  }
  return work;
}

/** @param {number} [delay] @returns {Promise<void>} */
function pause(delay) {
  return new NativePromise((resolve) => (scriptless ? resolve() : later(resolve, { delay })));
}

/**
 * Waits until the operation has no awaited work here, and a whole task has passed without any of it running.
 * @param {number} patience in milliseconds
 * @param {boolean} sent all of the input has been sent
 * @param {boolean} followUnknown
 */
export async function quiet(patience, sent, followUnknown) {
  flow.followsUnknown = followUnknown;
  if (sent) Object.assign(input, { sending: false, pressing: false, guard: null });
  const until = now() + patience;
  for (let rounds = 0; ; rounds++) {
    const { stirs } = flow;
    await pause(rounds > 3 ? 4 : 0);
    const idle = flow.stirs === stirs && !unfenced.count && !outstanding().some(({ awaited }) => awaited);
    if (idle || scriptless || now() >= until) return { idle, stirs: flow.stirs, ticks: flow.ticks };
  }
}

/** @param {number} stirs as last seen @param {number} patience @returns {Promise<boolean>} whether the operation's work ran */
export async function stirred(stirs, patience) {
  const until = now() + patience;
  while (flow.stirs === stirs && !scriptless && now() < until) await pause(10);
  return flow.stirs !== stirs;
}

/** @type {WeakMap<Function, number>} */
const handlerIds = new WeakMap();
let handlerCount = 0;

/** @param {Function} handler */
function handlerId(handler) {
  if (!handlerIds.has(handler)) handlerIds.set(handler, ++handlerCount);
  return handlerIds.get(handler);
}

/** @param {number} id @returns {Function | undefined} */
export function handlerWithId(id) {
  return [...handlers.own, ...handlers.delegates].find((handler) => handlerIds.get(handler) === id);
}

export function report() {
  flushMutations();
  // An animation of `visibility` or `display` changes the tree with no mutation.
  for (const { animation, target, kinds } of animationsByCause()) {
    const frames = kinds & OURS ? [] : /** @type {KeyframeEffect} */ (animation.effect).getKeyframes();
    if (frames.some((frame) => "visibility" in frame || "display" in frame)) touch(target, "style", kinds & THEIRS ? AMBIENT : INCIDENTAL);
  }
  const canvas = input.target?.localName === "canvas" && handlers.own.size ? touched.nodes.get(input.target) : undefined;
  if (canvas && canvas.drawn & THEIRS) effects.doubts.add("the canvas is redrawn all the time, so what the action drew cannot be told");
  const work = outstanding();
  const scrolls = scrollMoves(input.gesture === "scroll" ? input.target : null);
  const dues = work.map(({ due }) => due).filter(Boolean);
  return {
    stirs: flow.stirs,
    ticks: flow.ticks,
    still: isStill(),
    idle: !work.some(({ awaited }) => awaited),
    pending: [...new Set(work.map(({ label }) => label).filter(Boolean))],
    unfinished: work.some(({ optional }) => !optional),
    nextMs: dues.length ? Math.max(0, dues.reduce((one, other) => Math.min(one, other)) - now()) : null,
    looping: now() - flow.loopAt < SHORT_MS + 50,
    delivered: input.delivered || (scriptless && input.target !== null),
    foreign: input.foreign,
    missed: input.missed,
    relayed: relay.fromFrame,
    failed: relay.failed,
    thrown: relay.thrown,
    enterIgnored: touched.writes === input.writesAtEnter,
    handlers: [...handlers.own].map(handlerId),
    delegates: [...handlers.delegates].map(handlerId),
    writes: [...new Set([...effects.writes, ...(wroteStorage() ? ["storage"] : [])])],
    doubts: [...effects.doubts],
    scrolled: scrolls.ours,
    entry: readBack(false),
    focus: focusMove(),
    paint: paintReport(scrolls.others),
    probe: probeReport(),
  };
}

export function disarm() {
  setOperation("");
  become(ambient);
  Object.assign(input, { gesture: "", target: null, sending: false, pressing: false, guard: null, missed: "", muted: false });
  clearTouches();
  clearHandlers();
  endEntry();
}
