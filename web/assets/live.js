// Keeping a page current: the stream of new events, and the regions that the server renders again.

import { base, byId, fetchPage, isForeign } from "./dom.js";

/** @typedef {{size: number, rows: string}} Batch */

const REFRESH_MS = 300;

/**
 * Calls `take` with each batch of events from seq `from` on, also across a dropped connection.
 * @param {number} from @param {string} filters @param {(batch: Batch) => void} take
 */
export function follow(from, filters, take) {
  if (isForeign) return;
  const say = (/** @type {string} */ text) => Object.assign(byId("connection"), { textContent: text, hidden: false });
  /** @type {EventSource | null} */
  let source = null;
  let key = "";
  const connect = () => {
    source?.close();
    // A browser has six connections to a server, so a tab in the background gives its own up.
    if (document.hidden) return;
    const opened = (source = new EventSource(`${base}/stream?from=${from}&${filters}`));
    opened.addEventListener("ledger", ({ data }) => {
      const ledger = JSON.parse(data);
      if (ledger.size < from || (key ||= ledger.key) !== ledger.key) location.reload();
      say("Live");
    });
    opened.addEventListener("message", ({ data, lastEventId }) => {
      from = Number(lastEventId);
      take(JSON.parse(data));
    });
    opened.addEventListener("error", () => {
      say("Offline: reconnecting");
      // The browser retries a lost connection by itself, but not a refused one.
      if (opened.readyState === EventSource.CLOSED) setTimeout(connect, 5000);
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

let [refreshes, shown] = [0, 0];

/** Replaces each `data-live` region that has changed, keeping the focus, the choice and the scroll position. */
export async function refresh() {
  const turn = ++refreshes;
  const page = await fetchPage(location.href).catch(() => null);
  if (!page || turn < shown) return;
  shown = turn;
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = page.getElementById(region.id);
    if (!next || next.isEqualNode(region)) continue;
    const focused = region.contains(document.activeElement) ? document.activeElement : null;
    const chosen = region.querySelector(":checked")?.id;
    const scrolled = region.querySelector(".tree")?.scrollTop ?? 0;
    region.replaceWith(next);
    next.querySelector(".tree")?.scrollTo(0, scrolled);
    const controls = [...next.querySelectorAll("a, input")].map((control) => /** @type {HTMLInputElement} */ (control));
    for (const control of controls) if (control.id === chosen) control.checked = true;
    const name = (/** @type {Element | null} */ control) => control?.id || control?.getAttribute("href");
    if (focused) controls.find((control) => name(control) === name(focused))?.focus({ preventScroll: true });
  }
}

/** Refreshes the page's regions as the ledger grows, and then calls `done`. @param {() => void} [done] */
export function keepFresh(done) {
  let timer = 0;
  follow(Number(document.querySelector("[data-size]")?.getAttribute("data-size")), "", () => {
    timer ||= setTimeout(() => {
      timer = 0;
      refresh().then(done);
    }, REFRESH_MS);
  });
}
