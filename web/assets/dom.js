// Small helpers for the page. Text from the ledger only ever becomes text nodes.

/** What every address of this dashboard starts with. It holds the visitor's credential. */
export const base = document.documentElement.dataset.base ?? "";
/** The ledger comes from a file, so it neither grows nor is worth remembering. */
export const isForeign = "foreign" in document.documentElement.dataset;

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} tag @param {Record<string, string>} attributes @param {...(Node | string)} children @returns {HTMLElement} */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {number} number @param {string} noun @returns {string} */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} url @returns {Promise<Document>} */
export async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
