// Runs the cases that a test serves, and shows how many came out as the test expects.

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {Record<string, unknown>} request For the worker, unless it names a `hash`. Its `file` is in base64.
 * @property {Record<string, unknown>} wanted Members of the answer.
 */

const VERIFIER = "/verifier";
const { blake3 } = await import(`${VERIFIER}/blake3.js`);
const { sha256 } = await import(`${VERIFIER}/sha256.js`);
const { parseHead } = await import(`${VERIFIER}/note.js`);

/** @param {unknown} base64 */
const decode = (base64) => Uint8Array.from(atob(String(base64)), (mark) => mark.charCodeAt(0));
/** @param {Uint8Array} bytes */
const encode = (bytes) => btoa(String.fromCharCode(...bytes));

/**
 * @param {Worker} worker
 * @param {Case["request"]} request
 * @returns {Promise<Record<string, unknown>>}
 */
async function answer(worker, request) {
  if ("head" in request) return { parsed: parseHead(request.head) };
  if ("hash" in request) {
    const bytes = new Uint8Array(Number(request.hash)).map((_, at) => at % 251);
    const hashes = { plain: blake3(bytes), keyed: blake3(bytes, decode(request.key)), sha256: sha256(bytes) };
    return Object.fromEntries(Object.entries(hashes).map(([name, hash]) => [name, encode(hash)]));
  }
  const asked = request.worker ? new Worker(String(request.worker), { type: "module" }) : worker;
  return new Promise((resolve) => {
    asked.onerror = () => resolve({ crashed: true });
    asked.onmessage = ({ data }) => data.progress || resolve(data.verdict ?? { ...data, ok: "no verdict" });
    asked.postMessage("file" in request ? { ...request, file: new Blob([decode(request.file)]) } : request);
  });
}

/**
 * JSON with the members in one order.
 * @param {unknown} value
 */
const spell = (value) =>
  JSON.stringify(value, (_, part) => (part?.constructor === Object ? Object.entries(part).sort() : part));

/** @type {Case[]} */
const cases = await (await fetch("/cases.json")).json();
const pending = cases.values();
/** @type {string[]} */
const lines = [];
let agreed = 0;

async function work() {
  const worker = new Worker(`${VERIFIER}/worker.js`, { type: "module" });
  for (const { name, request, wanted } of pending) {
    const got = await answer(worker, request);
    const wrong = Object.keys(wanted).find((member) => spell(got[member]) !== spell(wanted[member]));
    if (!wrong) agreed++;
    else lines.push(`${name}: ${wrong} is ${spell(got[wrong])}, not ${spell(wanted[wrong])}`);
    if (wrong && (got.reason || got.error)) lines.push(String(got.reason ?? got.error));
  }
}

await Promise.all([work(), work()]);
for (const textContent of [...lines.slice(0, 40), `Finished: ${agreed} as expected.`]) {
  document.body.append(Object.assign(document.createElement("p"), { textContent }));
}
