// Carries the cause across requests, databases, ports, workers and sockets, whose answers arrive as events.

import { LOAD, OURS, UNKNOWN, ambient, causeNow, flow, heirOf, isWatched, kindOf } from "./cause.js";
import { after, apply, hook, hookAccessor, listen, now, prototypeOf } from "./natives.js";
import { owners } from "./scheduling.js";
import { SHORT_MS, endWork, startWork } from "./work.js";

/** How long an answer from a worker or a socket is waited for while nothing has changed. */
const ANSWER_MS = 1500;
/** A channel that spoke unasked within this time may do so again. */
const CHATTY_MS = 10_000;

/** @typedef {import("./cause.js").Cause} Cause */
/** @typedef {{asked?: Cause, work?: import("./work.js").Work, unaskedAt: number}} Line */

export const relay = {
  /** A message came from a frame of another origin, where its cause was lost. */
  fromFrame: false,
  /** The operation has sent a request, whose result a server might push on another channel. */
  requested: false,
};
/** @type {WeakMap<object, Line>} Channels whose far end is out of sight. */
const lines = new WeakMap();
/** @type {WeakMap<object, {peer: object, causes: Cause[]}>} Ports with both ends in this document. */
const ports = new WeakMap();

/** @param {object} channel */
function lineOf(channel) {
  let line = lines.get(channel);
  if (!line) lines.set(channel, (line = { unaskedAt: -Infinity }));
  return line;
}

/** @param {object} channel @param {string} name */
function ask(channel, name) {
  if (!(kindOf(flow.current) & OURS)) return;
  const line = lineOf(channel);
  endWork(line.work);
  line.asked = flow.current;
  line.work = startWork(`an answer from ${name}`, { optional: true, awaitedUntil: now() + SHORT_MS, due: now() + ANSWER_MS });
}

/**
 * @param {MessageEvent} event
 * @returns {Cause}
 */
export function causeOfMessage({ target, source, origin }) {
  if (target === window) {
    const posted = origin === window.origin ? flow.posted.shift() : undefined;
    if (posted) return posted;
    relay.fromFrame ||= source !== null;
    return causeNow(UNKNOWN);
  }
  const sent = target && ports.get(target)?.causes.shift();
  if (sent || !target) return sent ?? ambient;
  const line = lineOf(target);
  const chatty = now() - line.unaskedAt < CHATTY_MS;
  if (line.asked && isWatched(line.asked)) {
    if (chatty) return causeNow(UNKNOWN);
    const { asked } = line;
    // One question gets one sure answer. What follows may be more of it, or the start of a feed.
    endWork(line.work);
    line.asked = asked.operation === LOAD ? undefined : causeNow(UNKNOWN);
    return asked;
  }
  line.unaskedAt = now();
  return relay.requested ? causeNow(UNKNOWN) : ambient;
}

const channelPrototype = prototypeOf("MessageChannel");
const [firstPort, secondPort] = ["port1", "port2"].map(
  (name) => /** @type {() => MessagePort} */ (Object.getOwnPropertyDescriptor(channelPrototype, name)?.get),
);
hookAccessor(channelPrototype, "port1 port2", "get", after((channel, _, port) => {
  if (ports.has(port) || lines.has(port)) return;
  const [one, other] = [apply(firstPort, channel, []), apply(secondPort, channel, [])];
  ports.set(one, { peer: other, causes: [] });
  ports.set(other, { peer: one, causes: [] });
}));

/** @param {any[]} args of a `postMessage`, whose transferred ports leave this document */
function releasePorts(args) {
  const transferred = args.slice(1).flatMap((argument) => (Array.isArray(argument) ? argument : argument?.transfer ?? []));
  for (const port of transferred) {
    const peer = ports.get(port)?.peer;
    for (const end of peer ? [port, peer] : []) {
      ports.delete(end);
      lineOf(end);
    }
  }
}

hook(prototypeOf("MessagePort"), "postMessage", after((port, args) => {
  releasePorts(args);
  const peer = ports.get(port)?.peer;
  const waiting = peer && ports.get(peer)?.causes;
  if (!waiting) return ask(port, "a port");
  // A port that nobody reads must not grow without end.
  if (waiting.push(flow.current) > 1000) waiting.shift();
}));
hook(prototypeOf("Worker"), "postMessage", after((worker, args) => {
  releasePorts(args);
  ask(worker, "a worker");
}));
hook(prototypeOf("WebSocket"), "send", after((socket) => {
  relay.requested ||= (kindOf(flow.current) & OURS) !== 0;
  ask(socket, "a socket");
}));
hook(window, "postMessage", (original, self, args) => {
  const result = apply(original, self, args);
  const to = (typeof args[1] === "string" ? args[1] : args[1]?.targetOrigin) ?? "/";
  const arrives = to === "*" || to === "/" || URL.parse(to)?.origin === window.origin;
  if (arrives && (self ?? window) === window) flow.posted.push(heirOf(flow.current, false));
  return result;
});

/**
 * Makes the present cause that of the events on `target`, and waits for one of `endings`.
 * @param {EventTarget} target
 * @param {string} label
 * @param {string[]} endings
 */
function ownUntil(target, label, endings) {
  owners.set(target, flow.current);
  const work = startWork(label);
  if (work) for (const type of endings) listen(target, type, () => endWork(work));
}

hook(prototypeOf("XMLHttpRequest"), "send", (original, request, args) => {
  if (typeof request === "object" && request) owners.set(request, flow.current).set(request.upload, flow.current);
  relay.requested ||= (kindOf(flow.current) & OURS) !== 0;
  return apply(original, request, args);
});
hook(window, "fetch", after(() => void (relay.requested ||= (kindOf(flow.current) & OURS) !== 0)));
hook(prototypeOf("FileReader"), "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText", after((reader) => {
  ownUntil(reader, "reading a file", ["loadend"]);
}));
hook(prototypeOf("IDBFactory"), "open deleteDatabase", after((_, __, request) => {
  ownUntil(request, "opening a database", ["success", "error", "blocked"]);
}));
hook(prototypeOf("IDBDatabase"), "transaction", after((_, __, transaction) => {
  ownUntil(transaction, "a database transaction", ["complete", "abort"]);
}));
for (const [name, property] of [["HTMLImageElement", "src"], ["HTMLScriptElement", "src"], ["HTMLLinkElement", "href"]]) {
  hookAccessor(prototypeOf(name), property, "set", after((element) => void owners.set(element, flow.current)));
}
