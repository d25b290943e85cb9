// The flat tree: the document with its shadow roots, open and closed, and its slots resolved.

/** @type {WeakMap<Node, ShadowRoot>} */
const shadows = new WeakMap();
/** @type {Set<WeakRef<ShadowRoot>>} */
const knownRoots = new Set();
/** @type {WeakMap<Element, ElementInternals>} */
export const internals = new WeakMap();

/**
 * @param {ShadowRoot} root
 * @returns {boolean} whether it is new
 */
export function rememberRoot(root) {
  if (shadows.get(root.host) === root) return false;
  shadows.set(root.host, root);
  knownRoots.add(new WeakRef(root));
  return true;
}

/** @returns {(Document | ShadowRoot)[]} the document and each shadow root in it */
export function allRoots() {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const weak of knownRoots) {
    const root = weak.deref();
    if (!root) knownRoots.delete(weak);
    else if (root.isConnected) roots.push(root);
  }
  return roots;
}

/**
 * @param {Node} node
 * @returns {ShadowRoot | null}
 */
export function shadowOf(node) {
  return shadows.get(node) ?? /** @type {Element} */ (node).shadowRoot ?? null;
}

/**
 * @param {Node | EventTarget | null | undefined} node
 * @returns {node is HTMLElement}
 */
export function isElement(node) {
  return /** @type {Node | null} */ (node)?.nodeType === 1;
}

/**
 * @param {Node} node
 * @returns {Node[]}
 */
export function childrenOf(node) {
  if (isElement(node) && node.localName === "slot") {
    const assigned = /** @type {HTMLSlotElement} */ (node).assignedNodes?.() ?? [];
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = (shadowOf(node) ?? node).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * @param {Node} node
 * @returns {HTMLElement | null}
 */
export function parentOf(node) {
  const parent = node.parentNode;
  if (!isElement(parent)) return /** @type {any} */ (parent?.nodeType === 11 ? parent : null)?.host ?? null;
  const root = shadowOf(parent);
  if (!root) return parent;
  // `assignedSlot` is null for a slot in a closed root.
  const open = /** @type {Element} */ (node).assignedSlot;
  return open ?? [...root.querySelectorAll("slot")].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * @param {Node | null} node
 * @param {(element: HTMLElement) => unknown} test
 * @returns {HTMLElement | null} the nearest element, from `node` upward, that passes `test`
 */
export function nearest(node, test) {
  for (let at = node; at; at = parentOf(at)) if (isElement(at) && test(at)) return at;
  return null;
}

/**
 * @param {Node} outer
 * @param {Node | null} inner
 */
export function encloses(outer, inner) {
  return outer === inner || nearest(inner, (element) => element === outer) !== null;
}

/**
 * @param {Node} node
 * @returns {HTMLElement} the node, or the element that holds it
 */
export function elementOf(node) {
  return nearest(node, () => true) ?? document.documentElement;
}

/** @returns {HTMLElement | null} the focused element, inside whatever shadow roots */
export function activeElement() {
  let active = document.activeElement;
  for (let inner = active; inner; inner = shadowOf(inner)?.activeElement ?? null) active = inner;
  return isElement(active) && active !== document.body ? active : null;
}

/**
 * @param {Node} node
 * @returns {DOMRect[]} its boxes, one for each line of an inline
 */
export function boxesOf(node) {
  const own = isElement(node) ? [...node.getClientRects()] : [];
  if (own.some((box) => box.width && box.height) || !(node.firstChild || node.nodeType === 3)) return own;
  // Text, `display: contents`, and a wrapper of floats are where their contents are.
  if (own.length && /hidden|clip/.test(getComputedStyle(elementOf(node)).overflow)) return own;
  const range = new Range();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}

/**
 * How a message names an element that may have no role.
 * @param {Element} element
 */
export function sketch(element) {
  const id = element.getAttribute("id") ?? element.getAttribute("data-testid");
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  const shown = /** @type {HTMLElement} */ (element).innerText ?? element.textContent;
  const text = (element.getAttribute("aria-label") ?? shown ?? "").replace(/\s+/g, " ").trim();
  const says = text && text.length <= 200 && element.localName !== "textarea" ? ` "${text}"` : "";
  return element.localName + (id ? `#${id}` : classes.join("")) + says;
}
