// Why the code that is running now runs.
//
// Every way into the page's code (events, timers, promises of the platform) is hooked and calls `enter` with the cause
// that scheduled it. The cause holds until the task ends, so it covers `await` and every other microtask. Frames of one
// origin can call each other, so they share one `flow`.

import { NativePromise, apply, globals, later, listen, now, scriptless } from "./natives.js";

/** The action's input, and all that descends from it. */
export const ACTION = 1;
/** The same, from the button going down or up before the click. */
export const PRESS = 2;
/** Hover, focus and scrolling that the input brings along. */
export const INCIDENTAL = 4;
/** What the page does by itself. */
export const AMBIENT = 8;
/** The same, from an interval or a chain of timers or frames. */
export const LOOP = 16;
/** A task that came by no hooked way. */
export const UNKNOWN = 32;
export const OURS = ACTION | PRESS;
export const THEIRS = AMBIENT | LOOP;

/** Loading is watched like an action, under this name. */
export const LOAD = "load";
/** Timers deeper than this below loading or an unknown cause are the page's own loop. */
const STRAY_HOPS = 3;
/** A loop of the action's that has changed nothing for this long, such as a focus trap's, is like a long timer. */
const DORMANT_MS = 300;

/** The document's scripts may have run before the agent, so its own timers come by no hooked way. */
export const cameLate = document.scripts.length > 0;

/** @typedef {{kind: number, operation: string, hops: number}} Cause */

/** @type {Cause} */
export const ambient = { kind: AMBIENT, operation: "", hops: 0 };
/** @type {Cause} */
export const loop = { kind: LOOP, operation: "", hops: 0 };

/** The driver names a binding after the agent, and the page must not find it. */
const channel = "AGENT_CHANNEL";
/** @type {(message: string) => void} Reaches the driver in order with the page's requests, errors and navigations. */
export const signal = globals[channel] ?? (() => {});
delete globals[channel];

const nativeReject = NativePromise.reject;
/** @type {WeakSet<object>} */
const fences = new WeakSet();
/** The operation's tasks in this document whose rejections have not been reported yet. */
export const unfenced = { count: 0 };

function createFlow() {
  const loading = { kind: ACTION, operation: LOAD, hops: 0 };
  const flow = {
    /** The operation being watched, or "". */
    operation: LOAD,
    /** @type {Cause} */ current: loading,
    /** @type {Cause} The cause of a task that enters none. */ rest: loading,
    /** @type {Event | null} The outermost event, which may have ended. */ event: null,
    /** Hooked callbacks on the stack. */ depth: 0,
    /** Tasks of any cause, and of the watched operation. */ ticks: 0, stirs: 0,
    followsUnknown: true,
    /** A framework may be rendering a background update together with the action's. */ mingled: false,
    /** When the action last wrote to anything, or ran outside a loop. */ progressAt: 0,
    /** When background work, and a loop, last ran. */ ambientAt: -Infinity, loopAt: -Infinity,
    /** @type {Set<() => void>} Called before the cause changes, to charge what happened so far to it. */
    flushers: new Set(),
    /** @type {WeakMap<Event, Cause>} */ eventCauses: new WeakMap(),
    /** @type {Cause[]} Causes of window messages on their way within this origin. */ posted: [],
    signal,
    later,
  };
  signal(`cause ${LOAD}`);
  return flow;
}

/** @returns {ReturnType<typeof createFlow>} */
function joinFlow() {
  const request = new CustomEvent(channel, { detail: { flow: null } });
  try {
    if (window.parent !== window) window.parent.dispatchEvent(request);
  } catch {
    // The parent is of another origin.
  }
  return request.detail.flow ?? createFlow();
}

export const flow = joinFlow();
export const ownsFlow = flow.signal === signal;
listen(window, channel, (request) => void (request.detail.flow = flow));

/**
 * What a cause counts as now. An earlier operation's work is background to this one.
 * @param {Cause} cause
 */
export function kindOf(cause) {
  return cause.operation && cause.operation !== flow.operation ? AMBIENT : cause.kind;
}

/**
 * Whether settling waits for this cause's work now. Unknown work is given a moment, since it may be a chatty feed.
 * @param {Cause} cause
 */
export function isFollowed(cause) {
  return (kindOf(cause) & (flow.followsUnknown ? OURS | UNKNOWN : OURS)) !== 0;
}

/** @param {Cause} cause */
export function isDormant(cause) {
  return cause.hops > STRAY_HOPS && now() - flow.progressAt > DORMANT_MS;
}

/**
 * Whether this cause is, or may be, the operation's.
 * @param {Cause} cause
 */
export function isWatched(cause) {
  return (kindOf(cause) & (OURS | UNKNOWN)) !== 0;
}

/**
 * @param {number} kind
 * @returns {Cause} of the operation being watched
 */
export function causeNow(kind) {
  return flow.operation ? { kind, operation: flow.operation, hops: 0 } : ambient;
}

/**
 * The cause of a timer or frame callback that `cause` schedules.
 * @param {Cause} cause
 * @param {boolean} repeats
 * @returns {Cause}
 */
export function heirOf(cause, repeats) {
  if (kindOf(cause) & THEIRS) return loop;
  const stray = cause.kind === UNKNOWN || cause.operation === LOAD;
  return stray && (repeats || cause.hops >= STRAY_HOPS) ? loop : { ...cause, hops: cause.hops + 1 };
}

/** @param {Cause} cause */
export function become(cause) {
  if (cause === flow.current) return;
  for (const flush of flow.flushers) flush();
  const earlier = tag(flow.current);
  flow.current = cause;
  if (flow.operation || tag(cause) !== earlier) flow.signal(`cause ${tag(cause)}`);
}

/** @param {Cause} cause */
function tag(cause) {
  if (cause.kind & OURS) return cause.operation;
  return kindOf(cause) === UNKNOWN ? "?" : "-";
}

/**
 * Makes `cause` hold for the rest of this task.
 * @param {Cause} cause
 */
export function enter(cause) {
  const kind = kindOf(cause);
  const followed = isFollowed(cause) && !isDormant(cause);
  if (kind & OURS && cause.hops <= STRAY_HOPS) flow.progressAt = now();
  flow.ticks++;
  if (followed) flow.stirs++;
  if (kind & THEIRS) flow.ambientAt = now();
  if (kind === LOOP) flow.loopAt = flow.ambientAt;
  hold(cause);
  if (scriptless || !(flow.operation || cause.operation)) return;
  // The browser reports a task's unhandled rejections together, in order, in a later task. One of our own goes first,
  // and `passFence` restores the cause for those behind it.
  const fence = { cause, followed };
  fences.add(fence);
  if (followed) unfenced.count++;
  apply(nativeReject, NativePromise, [fence]);
}

/** @param {Cause} cause */
function hold(cause) {
  if (cause === flow.current) return;
  become(cause);
  if (cause !== flow.rest) flow.later(() => become(flow.rest), { priority: "user-blocking" });
}

/**
 * @param {any} reason of an unhandled rejection
 * @returns {boolean} whether it is a fence, which the page must not see
 */
export function passFence(reason) {
  if (!fences.delete(reason)) return false;
  if (reason.followed) unfenced.count--;
  hold(reason.cause);
  return true;
}

/** Whether hooked code is on the stack, so that whatever is dispatched now is its doing. */
export function isNested() {
  return flow.depth > 0 || (flow.event !== null && flow.event.eventPhase !== 0);
}

/**
 * Calls into the page, or a native function that dispatches events, without changing the cause.
 * @param {Function} callback
 * @param {unknown} self
 * @param {ArrayLike<unknown>} args
 */
export function nest(callback, self, args) {
  flow.depth++;
  try {
    return apply(callback, self, args);
  } finally {
    flow.depth--;
  }
}
