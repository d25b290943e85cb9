// Which cause wrote to which node since the baseline, and from that, what made a node change.

import { ACTION, AMBIENT, LOAD, LOOP, OURS, THEIRS, UNKNOWN, cameLate, flow, kindOf } from "./cause.js";
import { elementOf, isElement, nearest, parentOf } from "./dom.js";
import { now, scriptless } from "./natives.js";

/** Beside the kinds of cause: the node was already changing by itself. */
const RESTLESS = 64;
/** A node that has been left alone this long is no longer restless. */
const RESTLESS_MS = 5000;
const RECENT_STYLED = 200;
/** Attributes that decide a node's facts, or whether it is in the tree, without the help of a style sheet. */
const MEANINGFUL = /^(aria-.*|role|id|title|alt|value|checked|selected|disabled|readonly|required|open|hidden|inert|type|placeholder|label)$/;

/**
 * Each field holds the kinds of cause that did that to the node.
 * @typedef {object} Touch
 * @property {number} placed inserted or removed it
 * @property {number} refilled replaced its children
 * @property {number} fact set a state or a meaningful attribute
 * @property {number} style set any other attribute, or animated it
 * @property {number} drawn drew on it, loaded into it, or took a child away
 * @property {number} text changed its own text
 * @property {number} below changed text further down
 */

export const touched = {
  /** @type {Map<Node, Touch>} */ nodes: new Map(),
  /** Kinds that touched anything; that could have restyled anything; that removed an element. */
  any: 0, restyled: 0, removed: 0,
  since: 0,
  /** Counts the action's touches. */ writes: 0,
};
/** @type {Set<Element>} Elements that background work restyled lately, which may be moving. */
export const recentlyStyled = new Set();
/** @type {WeakMap<Node, {count: number, first: number, last: number}>} */
const unrest = new WeakMap();
/** @type {Set<unknown>} Timers from the load that are soon to run for the first time. Any node may be their clock. */
export const untried = new Set();

export function clearTouches() {
  flow.mingled = false;
  Object.assign(touched, { nodes: new Map(), any: 0, restyled: 0, removed: 0, since: now() });
}

/**
 * @param {Node} node
 * @param {keyof Touch} how
 * @param {number} [kind]
 */
export function touch(node, how, kind = kindOf(flow.current)) {
  flow.ticks++;
  if (!flow.operation) return;
  let record = touched.nodes.get(node);
  if (!record) touched.nodes.set(node, (record = { placed: 0, refilled: 0, fact: 0, style: 0, drawn: 0, text: 0, below: 0 }));
  record[how] |= kind;
  touched.any |= kind;
  if (kind & kindOf(flow.current) & OURS) [touched.writes, flow.progressAt, flow.stirs] = [touched.writes + 1, now(), flow.stirs + 1];
  if (how === "fact" || how === "style" || (how === "placed" && isElement(node))) touched.restyled |= kind;
}

/**
 * Notes a write to what `node` says.
 * @param {Node} node
 * @returns {number} the present kind of cause, marked if the node has been changing by itself
 */
function stir(node) {
  const kind = kindOf(flow.current);
  const time = now();
  let seen = unrest.get(node);
  if (seen && time - seen.last > RESTLESS_MS) seen = undefined;
  // Background work that began after the baseline may be drawing what the action stored, unless the action comes later.
  const isOurs = (kind & OURS) !== 0;
  const restless = seen !== undefined && seen.count >= 2 && (isOurs || seen.first < touched.since);
  if (kind & THEIRS) {
    // One write from a loop says as much as two from anything else. Writes within a frame are one.
    const weight = kind === LOOP ? 2 : Number(!seen || time - seen.last > 16);
    unrest.set(node, { count: (seen?.count ?? 0) + weight, first: seen?.first ?? time, last: time });
  }
  return restless || (isOurs && (flow.mingled || untried.size > 0)) ? kind | RESTLESS : kind;
}

/** @param {Node} node whose value or state a script or an input has set */
export function touchFact(node) {
  touch(node, "fact", stir(node));
}

/** @param {MutationRecord} mutation */
export function touchMutated({ type, target, attributeName, addedNodes, removedNodes }) {
  // All of a new document is the loading's doing, and the parser makes a record of every node.
  if (flow.operation === LOAD && flow.current.kind === ACTION) return void (flow.ticks++, flow.stirs++);
  if (type === "attributes") {
    if (MEANINGFUL.test(attributeName ?? "")) return touchFact(target);
    if (kindOf(flow.current) & THEIRS) {
      if (recentlyStyled.size >= RECENT_STYLED) recentlyStyled.clear();
      recentlyStyled.add(elementOf(target));
    }
    return touch(target, "style");
  }
  const holder = nearest(target, () => true) ?? target;
  const kind = stir(holder);
  flow.ticks++;
  if (!flow.operation) return;
  const moved = type === "characterData" ? [target] : [...addedNodes, ...removedNodes];
  // Adding a row to a live list is the action's own doing; replacing the list's contents may be a repaint of it.
  const replaces = type === "characterData" || (addedNodes.length > 0 && removedNodes.length > 0);
  // A later repaint carries forward whatever the action put in the same place.
  const carried = replaces ? (touched.nodes.get(holder)?.refilled ?? 0) & OURS : 0;
  for (const node of moved) touch(node, "placed", carried | (replaces || flow.mingled || kind & THEIRS ? kind : kind & ~RESTLESS));
  if (replaces && type === "childList") touch(holder, "refilled", kind);
  if ([...removedNodes].some(isElement)) {
    touch(holder, "drawn");
    touched.removed |= kind;
  }
  if (!moved.some((node) => node.nodeType !== 8 && node.textContent)) return;
  touch(holder, "text", kind);
  for (let up = parentOf(holder); up && ((touched.nodes.get(up)?.below ?? 0) & kind) !== kind; up = parentOf(up)) {
    touch(up, "below", kind);
  }
}

/**
 * @param {Node} node
 * @param {(touch: Touch) => number} pick
 * @returns {number} the kinds on the nearest of `node` and its ancestors that has any
 */
export function nearestTouch(node, pick) {
  for (let at = /** @type {Node | null} */ (node); at; at = parentOf(at)) {
    const record = touched.nodes.get(at);
    if (record && pick(record)) return pick(record);
  }
  return 0;
}

/**
 * What made a node of the tree change.
 * @param {Node[]} nodes an element, or the pieces of a run of text
 * @param {boolean} structural it came, went or moved
 * @returns {string} an `Origin` of the driver
 */
export function originOf(nodes, structural) {
  const [node] = nodes;
  if (scriptless) return "indirect";
  const own = touched.nodes.get(elementOf(node));
  let direct = nodes.reduce((kinds, piece) => kinds | nearestTouch(piece, (record) => record.placed), 0);
  if (!isElement(node)) direct ||= own?.text ?? 0;
  else if (own && structural) direct ||= own.fact | own.text | own.below;
  else if (own) direct |= own.fact | own.text | own.below;
  if (direct & OURS) return direct & (THEIRS | RESTLESS) ? "contested" : "action";
  if (direct) return strayOrigin(direct);

  const indirect = nearestTouch(node, (record) => record.style | record.fact) || touched.restyled;
  if (indirect & OURS) return indirect & ~(OURS | RESTLESS) ? "unknown" : "indirect";
  if (indirect) return strayOrigin(indirect);
  return touched.any & OURS && !(touched.any & ~OURS) ? "indirect" : "other";
}

/** @param {number} kinds none of which is the action's */
function strayOrigin(kinds) {
  if (kinds & RESTLESS) return "other";
  if (kinds & UNKNOWN) return cameLate ? "loop" : "unknown";
  return (kinds & (AMBIENT | LOOP)) === LOOP ? "loop" : "other";
}
