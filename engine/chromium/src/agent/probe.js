// The probe: a page may say what its state is, and when a handler that should change it runs.

import { flow, isWatched } from "./cause.js";
import { globals, listen, stringify } from "./natives.js";

const MOST_KEYS = 256;
const NativeError = Error;

const heard = {
  /** @type {string[]} The stack of each handler that ran under the action's cause. */ hits: [],
  /** @type {string[]} */ late: [],
  /** @type {Record<string, string> | null} */ before: null,
  total: 0,
};

listen(window, "glassledger:handler", () => {
  heard.total++;
  const stacks = isWatched(flow.current) ? heard.hits : heard.late;
  if (!flow.operation || stacks.length >= 32) return;
  stacks.push(new NativeError().stack ?? "");
  flow.stirs++;
});

/** @returns {{name?: unknown, version?: unknown, state?: unknown} | null} */
function declared() {
  const probe = globals.glassledgerProbe;
  return typeof probe === "object" ? probe : null;
}

/** @returns {Record<string, string> | null} null if the page reports none, or its function throws */
function readState() {
  try {
    const state = /** @type {any} */ (declared()).state();
    const entries = Object.entries(state).slice(0, MOST_KEYS);
    return Object.fromEntries(entries.map(([key, value]) => [key, typeof value === "string" ? value : stringify(value) ?? "undefined"]));
  } catch {
    return null;
  }
}

export function markProbe() {
  Object.assign(heard, { hits: [], late: [], before: declared() && readState() });
}

/** @returns {object | null} */
export function probeReport() {
  const probe = declared();
  if (!probe) return null;
  const { hits, late, before, total } = heard;
  return { name: String(probe.name ?? document.title), version: String(probe.version ?? "1"), hits, late, before, after: readState(), total, since: performance.timeOrigin };
}
