// Carries the cause across requests, databases, ports, workers and sockets, whose answers arrive as events.

import { LOAD, OURS, THEIRS, UNKNOWN, ambient, causeNow, flow, heirOf, isWatched, kindOf } from "./cause.js";
import { after, apply, hook, hookAccessor, hookConstructor, listen, now, prototypeOf } from "./natives.js";
import { owners } from "./scheduling.js";
import { SHORT_MS, endWork, isExpected, startWork } from "./work.js";

/** How long an answer from a worker or a socket is waited for while nothing has changed. */
const ANSWER_MS = 1500;
/** A channel that spoke unasked within this time may do so again. */
const CHATTY_MS = 10_000;
/** A message that has waited longer than this is on a port that nobody reads. */
const BACKLOG_MS = 3000;

/** @typedef {import("./cause.js").Cause} Cause */
/** @typedef {{cause: Cause, at: number}} Posted */
/** @typedef {{opener?: Cause, asked?: Cause, work?: import("./work.js").Work, unaskedAt: number}} Line */

export const relay = {
  /** A message came from a frame of another origin, where its cause was lost. */
  fromFrame: false,
  /** The operation has sent a request, whose result a server might push on another channel. */
  requested: false,
  /** @type {string[]} URLs of sockets and event streams that failed the action. */ failed: [],
  /** @type {string[]} Uncaught errors of workers that the action asked. */ thrown: [],
};
/** @type {WeakMap<object, Line>} Channels whose far end is out of sight. */
const lines = new WeakMap();
/** @type {WeakMap<object, {peer: object, queue: Posted[]}>} Ports with both ends in this document. */
const ports = new WeakMap();

/** @type {{last: Posted | null}} Background work that a scheduler has queued and not begun. */
const backlog = { last: null };

/** Whether a render that the action forces now would take a waiting background update along. */
export function hasBacklog() {
  return backlog.last !== null && now() - backlog.last.at < BACKLOG_MS;
}

/** @param {object} channel */
function lineOf(channel) {
  let line = lines.get(channel);
  if (!line) lines.set(channel, (line = { unaskedAt: -Infinity }));
  return line;
}

/** @param {object} channel @param {string} name @param {Cause} [cause] */
function ask(channel, name, cause = flow.current) {
  if (!(kindOf(cause) & OURS)) return;
  const line = lineOf(channel);
  endWork(line.work);
  line.asked = cause;
  line.work = startWork(`an answer from ${name}`, { cause, optional: true, awaitedUntil: now() + SHORT_MS, due: now() + ANSWER_MS });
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
  const sent = target && ports.get(target)?.queue.shift();
  if (sent === backlog.last) backlog.last = null;
  // A scheduler that is already due takes on further updates without posting again.
  if (sent && kindOf(sent.cause) & OURS && flow.ambientAt > sent.at) flow.mingled = true;
  if (sent || !target) return sent ? sent.cause : ambient;
  const line = lineOf(target);
  // All that comes over a channel which the action opened is the action's, and more may follow.
  if (line.opener && isWatched(line.opener)) {
    ask(target, "a server", line.opener);
    return line.opener;
  }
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
  ports.set(one, { peer: other, queue: [] });
  ports.set(other, { peer: one, queue: [] });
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
  const waiting = peer && ports.get(peer)?.queue;
  if (!waiting) return ask(port, "a port");
  const posted = { cause: flow.current, at: now() };
  if (kindOf(posted.cause) & THEIRS) backlog.last = posted;
  // A port that nobody reads must not grow without end.
  if (waiting.push(posted) > 1000) waiting.shift();
}));
/** @param {ErrorEvent} event */
function onWorkerError({ target, message }) {
  const { asked, work } = lineOf(target ?? {});
  if (!asked || !(kindOf(asked) & OURS)) return;
  endWork(work);
  relay.thrown.push(`${message ?? "its script did not load"} (in a worker)`);
}

/** @param {string} url */
function noteFailure(url) {
  if (!isExpected(url) && !relay.failed.includes(url)) relay.failed.push(url);
}

// The browser connects in a later task, so the driver cannot tie these requests to their cause.
for (const name of ["EventSource", "WebSocket"]) {
  hookConstructor(name, (create, args) => {
    const channel = create(args);
    const opener = flow.current;
    if (!(kindOf(opener) & OURS) || opener.operation === LOAD || isExpected(channel.url)) return channel;
    lineOf(channel).opener = opener;
    ownUntil(channel, "a connection being opened", ["open", "error", "close"]);
    let opened = false;
    listen(channel, "open", () => {
      opened = true;
      ask(channel, "a server", opener);
    });
    listen(channel, "error", () => !opened && isWatched(opener) && noteFailure(channel.url));
    return channel;
  });
}

hook(prototypeOf("Worker"), "postMessage", after((worker, args) => {
  releasePorts(args);
  ask(worker, "a worker");
  listen(worker, "error", onWorkerError);
}));
hook(prototypeOf("WebSocket"), "send", after((socket) => {
  relay.requested ||= (kindOf(flow.current) & OURS) !== 0;
  if (socket.readyState <= 1) ask(socket, "a socket");
  else if (kindOf(flow.current) & OURS) noteFailure(socket.url);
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
