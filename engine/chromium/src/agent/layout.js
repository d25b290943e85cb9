// For the layout audit: a node's box, and the area that scrolling can bring into view around it.

import { boxesOf, elementOf, isElement, parentOf } from "./dom.js";
import { boundsOf, surfaceOf, union, viewport } from "./geometry.js";
import { styleOf } from "./natives.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {{window: Box, layer: Element | null}} Reach */

/**
 * The area that a scroller can show.
 * @param {Element} scroller @param {Box} port @param {boolean} across @param {boolean} down
 * @returns {Box}
 */
function extent(scroller, port, across, down) {
  const { direction, flexDirection } = styleOf(scroller === document.documentElement ? document.body ?? scroller : scroller);
  const moreAcross = across ? Math.max(0, scroller.scrollWidth - scroller.clientWidth) : 0;
  const moreDown = down ? Math.max(0, scroller.scrollHeight - scroller.clientHeight) : 0;
  const isInner = scroller !== document.documentElement;
  const left = port.left - (across ? scroller.scrollLeft : 0) - ((direction === "rtl") !== (isInner && flexDirection === "row-reverse") ? moreAcross : 0);
  const top = port.top - (down ? scroller.scrollTop : 0) - (isInner && flexDirection === "column-reverse" ? moreDown : 0);
  return { left, top, right: left + port.right - port.left + moreAcross, bottom: top + port.bottom - port.top + moreDown };
}

/** @returns {Reach} */
function pageReach() {
  // An open dialog locks the page's scrolling for a while, so `overflow: hidden` here is not taken at its word.
  return { window: extent(document.scrollingElement ?? document.documentElement, viewport(), true, true), layer: null };
}

/** @param {Element} element @param {Reach} page @param {boolean} pageScrolls @returns {Reach} */
function reachOf(element, page, pageScrolls) {
  for (let at = /** @type {Element | null} */ (element); at && at !== document.documentElement; at = parentOf(at)) {
    const { position, overflowX, overflowY } = styleOf(at);
    const across = /auto|scroll/.test(overflowX) && at.scrollWidth > at.clientWidth;
    const down = /auto|scroll/.test(overflowY) && at.scrollHeight > at.clientHeight;
    if (at !== element && at !== document.scrollingElement && (across || down)) {
      return { window: extent(at, at.getBoundingClientRect(), across, down), layer: at };
    }
    // A dialog covers the page on purpose, and a bar passes over whatever scrolls beneath it.
    const floats = at.matches(':modal, :popover-open, [role="dialog"], [role="menu"], [role="listbox"]');
    if (position === "fixed") return { window: viewport(), layer: floats || pageScrolls ? at : null };
    if (floats || position === "sticky") return { window: page.window, layer: at };
  }
  return page;
}

/**
 * @param {Node[][]} runs the nodes behind each id
 * @returns {({frame: Box, window: Box, layer: string} | null)[]} null for what has no box to judge
 */
export function layoutOf(runs) {
  const page = pageReach();
  const pageScrolls = page.window.bottom - page.window.top > innerHeight;
  const layers = new Map();
  return runs.map((nodes) => {
    const node = nodes[0] === document ? document.documentElement : nodes[0];
    if (!node?.isConnected) return null;
    const surface = surfaceOf(node);
    const own = isElement(surface) && surface.getClientRects().length ? surface.getBoundingClientRect() : null;
    const drawn = isElement(surface) ? boundsOf(surface) : union(nodes.flatMap(boxesOf));
    const box = drawn ?? own;
    if (!box) return null;
    const { window, layer } = reachOf(elementOf(surface), page, pageScrolls);
    // A link that skips to the content waits out of sight until it has the focus.
    if (isElement(node) && node.matches('a[href^="#"]') && (box.right <= window.left || box.bottom <= window.top)) return null;
    if (!layers.has(layer)) layers.set(layer, String(layers.size));
    return { frame: { left: box.left, top: box.top, right: box.right, bottom: box.bottom }, window, layer: layers.get(layer) };
  });
}
