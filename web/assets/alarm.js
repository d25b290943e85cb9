// Repeats on every page that the last verification in this browser failed.

import { base, byId, element } from "./dom.js";
import { standingAlarm } from "./memory.js";

const alarm = standingAlarm();
if (alarm && !document.getElementById("status")) {
  const link = element("a", { href: `${base}/integrity` }, "Check integrity");
  byId("main").prepend(element("p", { class: "notice fail", role: "alert" }, element("strong", {}, `${alarm}.`), " That was this browser's last finding. ", link));
}
