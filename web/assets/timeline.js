// The timeline: new rows arrive at the top, and a search goes on until it has a page.

import { byId, fetchPage } from "./dom.js";
import { follow } from "./live.js";

/** Beyond this many rows the oldest give way, and paging goes on from the last that is left. */
const MOST_ROWS = 500;
const PAGE_ROWS = 50;

document.querySelector("form")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

/** @param {HTMLElement} rows @param {string} html */
function prepend(rows, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  if (!template.content.children.length) return;
  for (const row of template.content.children) row.classList.add("fresh");
  if (!rows.children.length && !document.getElementById("older")) byId("paging").replaceChildren();
  rows.prepend(template.content);
  if (rows.children.length <= MOST_ROWS) return;
  [...rows.children].slice(MOST_ROWS).forEach((row) => row.remove());
  const older = Object.assign(document.createElement("a"), { className: "button", id: "older", textContent: "Older" });
  older.href = `?${rows.dataset.filters}&cursor=${rows.lastElementChild?.id.replace("event-", "")}`;
  byId("paging").replaceChildren(older);
}

/** The server searches a bounded stretch of the ledger for each request. @param {HTMLElement} rows */
async function searchOn(rows) {
  for (let older; rows.children.length < PAGE_ROWS && (older = document.querySelector("#older[data-unfinished]")); ) {
    const page = await fetchPage(older.getAttribute("href") ?? "");
    rows.append(...(page.getElementById("rows")?.children ?? []));
    byId("paging").replaceWith(page.getElementById("paging") ?? "");
  }
}

const rows = document.getElementById("rows");
if (rows?.dataset.size) follow(Number(rows.dataset.size), rows.dataset.filters ?? "", (batch) => prepend(rows, batch.rows));
if (rows) await searchOn(rows);
