// The offline verifier's page. Whatever comes from a file is only ever set as text.

/** @import { Answer } from "../worker.js" */
/** @import { Part, Wording } from "./wording.js" */
import { counted, sentence, wordingOf } from "./wording.js";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const workerUrl = URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" }));

/** @type {File | undefined} */
let file;
/** @type {Worker | undefined} */
let worker;

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Part} part */
function section({ heading, points, texts = [] }) {
  const made = element("div", element("h3", heading));
  if (points) made.append(element("ul", ...points.map((point) => element("li", point))));
  for (const { label, text } of texts) made.append(element("h4", label), element("pre", text));
  return made;
}

/**
 * Ends the check that is running, so that its answer cannot be taken for a later one's.
 * @param {Wording} wording
 */
function show({ tone, title, summary, parts = [] }) {
  if (worker) worker.onmessage = worker.onerror = null;
  worker?.terminate();
  progress.hidden = true;
  byId("result").hidden = false;
  byId("result").dataset.tone = tone;
  byId("title").textContent = title;
  byId("summary").textContent = summary;
  byId("announcement").textContent = `${title}. ${summary}`;
  byId("details").replaceChildren(...parts.map(section));
}

/** @param {string} why */
const showUnable = (why) => show({ tone: "plain", title: "Could not check", summary: sentence(why) });

function check() {
  if (!file) return showUnable("choose a file first");
  const [key, since, { size }] = [field("key").value.trim(), field("since").value.trim(), file];
  const [quick, allowPartial] = [field("quick").checked, field("partial").checked];
  const options = { key: key || undefined, since: since ? [since] : [], quick, allowPartial };
  show({ tone: "plain", title: "Checking…", summary: "Reading the file." });
  progress.hidden = false;
  progress.removeAttribute("value");
  byId("result").scrollIntoView({ block: "nearest" });
  worker = new Worker(workerUrl);
  worker.onerror = () => showUnable("the verifier did not run in this browser; use a current one");
  worker.onmessage = (/** @type {MessageEvent<Answer>} */ { data }) => {
    if ("verdict" in data) {
      show(wordingOf(data.verdict, options));
      return byId("result").scrollIntoView({ block: "nearest" });
    }
    if ("error" in data) return showUnable(data.error);
    progress.value = data.progress.bytes / size;
    byId("summary").textContent = `${counted(data.progress.events, "event")} so far.`;
  };
  worker.postMessage({ file, ...options });
}

/** @param {FileList | null | undefined} files */
function take(files) {
  if (!files?.length) return;
  file = files[0];
  byId("chosen").textContent = file.name;
  check();
}

byId("choose").addEventListener("click", () => field("file").click());
field("file").addEventListener("change", () => {
  take(field("file").files);
  // Otherwise choosing the same file again would do nothing.
  field("file").value = "";
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
// A verdict must never stand beside settings that it was not reached with.
byId("form").addEventListener("input", ({ target }) => {
  if (!file || target === field("file")) return;
  show({ tone: "plain", title: "Not checked with these settings", summary: "Press Check when they are ready." });
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.add("over");
});
addEventListener("dragleave", () => byId("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  take(event.dataTransfer.files);
});
