// A rough outline of what is in view, for people who have no screenshot to look at.

import { childrenOf, isElement } from "./dom.js";
import { boundsOf, hasArea, meet, viewport } from "./geometry.js";

/** @typedef {import("./geometry.js").Box} Box */

/** Bounds the cost on any page. What is not reached is left out. */
const MOST_VISITED = 400;
const MOST_DRAWN = 120;
const DRAWN_WHOLE = /^(button|canvas|iframe|img|input|select|svg|textarea|video)$/;

/** @returns {{texts: Box[], controls: Box[]}} */
export function sketch() {
  const drawn = { texts: /** @type {Box[]} */ ([]), controls: /** @type {Box[]} */ ([]) };
  const view = viewport();
  let visits = MOST_VISITED;
  /** @param {Node} parent */
  const visit = (parent) => {
    for (const node of childrenOf(parent)) {
      if (drawn.texts.length + drawn.controls.length >= MOST_DRAWN || visits <= 0) return;
      if (!isElement(node) && !node.nodeValue?.trim()) continue;
      visits--;
      const box = boundsOf(node);
      const shown = box && hasArea(box) && meet(box, view);
      if (isElement(node) && !DRAWN_WHOLE.test(node.localName)) {
        if (shown || !box || !hasArea(box)) visit(node);
      } else if (shown) drawn[isElement(node) ? "controls" : "texts"].push(shown);
    }
  };
  if (document.body) visit(document.body);
  return drawn;
}
