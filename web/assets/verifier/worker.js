// The verifier as a worker. Each request is answered by progress now and then, and last by a verdict or an error.

/** @import { Options, Progress, Verdict } from "./verdict.js" */
import { verify } from "./verify.js";

/** @typedef {Options & ({url: string} | {file: Blob})} Request */
/** @typedef {{progress: Progress} | {error: string} | {verdict: Verdict}} Answer An error means "could not check". */

const PROGRESS_MS = 200;

/** @param {Answer} answer */
const post = (answer) => postMessage(answer);

/** @param {Request} request */
async function open(request) {
  if ("file" in request) return request.file.stream();
  const response = await fetch(request.url, { cache: "no-store" }).catch((cause) => {
    throw new Error("the server could not be reached", { cause });
  });
  if (response.status !== 200 || !response.body) throw new Error(`the server answered with status ${response.status}`);
  return response.body;
}

addEventListener("message", async (/** @type {MessageEvent<Request>} */ { data: request }) => {
  let toldAt = -Infinity;
  /** @param {Progress} progress */
  const tell = (progress) => {
    if (performance.now() - toldAt < PROGRESS_MS) return;
    toldAt = performance.now();
    post({ progress });
  };
  try {
    post({ verdict: await verify(await open(request), request, tell) });
  } catch (error) {
    post({ error: error instanceof Error ? error.message : String(error) });
  }
});
