// What the action does that leaves no mutation record: states, drawing, scrolling, focus, history and storage.

import { ACTION, LOAD, OURS, UNKNOWN, flow, kindOf, nest } from "./cause.js";
import { isElement, sketch } from "./dom.js";
import { after, apply, globals, hook, hookAccessor, listen, now, prototypeOf } from "./natives.js";
import { owners, scrolling } from "./scheduling.js";
import { touch, touchFact, touched } from "./touches.js";
import { SHORT_MS, startWork } from "./work.js";

export const effects = {
  /** @type {Set<string>} */ writes: new Set(),
  /** @type {Set<string>} What cannot be tied to the action or told from it. */ doubts: new Set(),
  /** @type {Map<Element, [number, number]>} Scrollers that moved, and where they were. */ scrolled: new Map(),
  /** @type {WeakSet<object>} Elements that the action's code focused. */ focused: new WeakSet(),
  /** @type {WeakSet<object>} Scrollers that other work moved. */ scrolledByOthers: new WeakSet(),
  /** Other work scrolled something, and the scroller is not known. */ othersScrolled: false,
  storage: 0,
};
/** @type {WeakMap<Element, [number, number]>} */
const positions = new WeakMap();

export function clearEffects() {
  Object.assign(effects, {
    writes: new Set(),
    doubts: new Set(),
    scrolled: new Map(),
    focused: new WeakSet(),
    scrolledByOthers: new WeakSet(),
    othersScrolled: false,
    storage: storageStamp(),
  });
  scrolling.kinds = 0;
}

/** @param {EventTarget | null} target of a scroll, which may be the window or the document */
function scrollerOf(target) {
  return isElement(target) ? target : document.scrollingElement ?? document.documentElement;
}

/** @param {Event} event */
export function noteScroll({ target }) {
  const scroller = scrollerOf(target);
  if (flow.operation && !effects.scrolled.has(scroller)) effects.scrolled.set(scroller, positions.get(scroller) ?? [0, 0]);
  positions.set(scroller, [scroller.scrollLeft, scroller.scrollTop]);
}

/**
 * @param {Element | null} wheeled the element that the action scrolls, if that is the action
 * @returns {{ours: string[], others: Element[]}}
 */
export function scrollMoves(wheeled) {
  const moves = { ours: /** @type {string[]} */ ([]), others: /** @type {Element[]} */ ([]) };
  for (const [scroller, [left, top]] of effects.scrolled) {
    const [x, y] = [Math.round(scroller.scrollLeft - left), Math.round(scroller.scrollTop - top)];
    // A field scrolls its own text when the caret comes and goes.
    if ((!x && !y) || (scroller.matches("input, textarea") && scroller !== wheeled)) continue;
    if (scrolling.kinds & OURS && !effects.othersScrolled && !effects.scrolledByOthers.has(scroller)) {
      const name = scroller === document.scrollingElement ? "the page" : sketch(scroller).split(' "')[0];
      moves.ours.push(`${name} by ${x ? `${x} px across${y ? " and " : ""}` : ""}${y ? `${y} px` : ""}`);
    } else {
      moves.others.push(scroller);
    }
  }
  if (moves.others.length && scrolling.kinds & OURS) effects.doubts.add("something scrolled, but other work also scrolls it");
  return moves;
}

/** @param {EventTarget | null} scroller null if it is whatever holds some element */
function intendScroll(scroller) {
  const kind = kindOf(flow.current);
  scrolling.kinds |= kind;
  if (kind & OURS) return;
  if (scroller) effects.scrolledByOthers.add(scrollerOf(scroller));
  else effects.othersScrolled = true;
}

/** The browser's own, for the driver's scrolling. */
export const { scrollIntoView: nativeScrollIntoView, scrollTo: nativeScrollTo } = Element.prototype;
hook(window, "scroll scrollBy scrollTo", after(() => intendScroll(window)));
hook(prototypeOf("Element"), "scroll scrollBy scrollTo", after((element) => intendScroll(element)));
hookAccessor(prototypeOf("Element"), "scrollLeft scrollTop", "set", after((element) => intendScroll(element)));
hook(prototypeOf("Element"), "scrollIntoView scrollIntoViewIfNeeded", after(() => intendScroll(null)));

export const { focus: nativeFocus, blur: nativeBlur } = HTMLElement.prototype;
for (const name of ["HTMLElement", "SVGElement"]) {
  hook(prototypeOf(name), "blur click", nest);
  hook(prototypeOf(name), "focus", (original, element, args) => {
    if (kindOf(flow.current) & OURS && isElement(element)) {
      effects.focused.add(element);
      scrolling.kinds |= ACTION;
    }
    return nest(original, element, args);
  });
}

/** The browser's own, which frameworks do not see. */
export const setNativeValue = /** @type {(value: string) => void} */ (
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set
);
for (const [name, properties] of Object.entries({
  HTMLInputElement: "checked indeterminate value valueAsDate valueAsNumber",
  HTMLOptionElement: "selected",
  HTMLSelectElement: "selectedIndex value",
  HTMLTextAreaElement: "value",
})) {
  hookAccessor(prototypeOf(name), properties, "set", after(touchFact));
}
hook(prototypeOf("HTMLInputElement"), "setRangeText stepDown stepUp", after(touchFact));
hook(prototypeOf("HTMLMediaElement"), "pause play", after((media) => touch(media, "drawn")));
hook(prototypeOf("CSSStyleSheet"), "deleteRule insertRule replaceSync", after(() => touch(document.documentElement, "style")));

const drew = after(({ canvas }) => {
  if (isElement(canvas)) touch(canvas, "drawn");
});
hook(prototypeOf("CanvasRenderingContext2D"), "clearRect drawImage fill fillRect fillText putImageData reset stroke strokeRect strokeText", drew);
for (const name of ["WebGLRenderingContext", "WebGL2RenderingContext"]) hook(prototypeOf(name), "clear drawArrays drawElements", drew);
hook(prototypeOf("ImageBitmapRenderingContext"), "transferFromImageBitmap", drew);
hook(prototypeOf("GPUCanvasContext"), "getCurrentTexture", drew);

/** @param {string} place */
const writesTo = (place) =>
  after(() => {
    if (!(kindOf(flow.current) & (OURS | UNKNOWN)) || flow.operation === LOAD) return;
    if (!effects.writes.size) flow.signal("write");
    effects.writes.add(place);
  });
hook(prototypeOf("Storage"), "clear removeItem setItem", writesTo("storage"));
hook(prototypeOf("IDBObjectStore"), "add clear delete put", writesTo("IndexedDB"));
hook(prototypeOf("Clipboard"), "write writeText", writesTo("the clipboard"));
hook(prototypeOf("CookieStore"), "delete set", writesTo("a cookie"));
hookAccessor(prototypeOf("Document"), "cookie", "set", writesTo("a cookie"));
hook(prototypeOf("WebSocket"), "send", writesTo("a socket"));
hook(prototypeOf("BroadcastChannel"), "postMessage", writesTo("a broadcast channel"));
hook(window, "print", writesTo("the printer"));
hook(prototypeOf("Document"), "execCommand", (original, self, args) =>
  /^(copy|cut)$/i.test(args[0]) ? writesTo("the clipboard")(original, self, args) : nest(original, self, args),
);

/** `storage.key = value` calls nothing that can be hooked, so storage is compared instead. */
function storageStamp() {
  try {
    let stamp = 0;
    for (const text of [localStorage, sessionStorage].flatMap((storage) => Object.entries(storage).flat())) {
      // A long value is sampled, so that megabytes of storage do not slow every action.
      const step = 1 + (text.length >> 12);
      for (let at = 0; at < text.length; at += step) stamp = (Math.imul(stamp, 31) + text.charCodeAt(at)) | 0;
      stamp = (stamp + text.length) | 0;
    }
    return stamp;
  } catch {
    return 0; // A sandboxed frame has no storage.
  }
}

/** Whether storage has changed since the baseline with nothing but the action running. */
export function wroteStorage() {
  return flow.operation !== LOAD && flow.ambientAt <= touched.since && storageStamp() !== effects.storage;
}

hook(prototypeOf("History"), "back forward go", (original, self, args) => {
  // The browser process carries out a traversal, and reports it without a cause.
  if (kindOf(flow.current) & OURS) flow.signal("traversal");
  owners.set(history, flow.current);
  startWork("a step through history", { optional: true, awaitedUntil: now() + SHORT_MS, due: now() + SHORT_MS });
  return apply(original, self, args);
});

listen(globals.navigation, "navigate", ({ downloadRequest }) => {
  if (!(kindOf(flow.current) & OURS)) return;
  // A download begins in the browser process some time after its link was pressed.
  if (downloadRequest !== null) flow.signal("download");
  else if (wroteStorage()) flow.signal("write");
});
