// What the document's origin has stored, now and when the document began.

/** @typedef {[string, {local: Record<string, string>, session: Record<string, string>}] | null} Stored */

/** @returns {Stored} null where there is no origin, or it may store nothing */
export function stored() {
  try {
    return window.origin === "null" ? null : [window.origin, { local: { ...localStorage }, session: { ...sessionStorage } }];
  } catch {
    return null;
  }
}

/** @returns {string} */
function cookies() {
  try {
    return window === window.top ? document.cookie : "";
  } catch {
    return "";
  }
}

const beginning = { url: location.href, storage: stored(), cookies: cookies() };

/** For the script that fills the storage, which runs after this one. */
export function beginAgain() {
  beginning.storage = stored();
}

/** @returns {object} */
export function departure() {
  return { ...beginning, cookiesNow: cookies() };
}
