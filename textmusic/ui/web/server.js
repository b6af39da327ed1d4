// Requests to the server. Each outlasts a lost connection, and a server that has restarted.

import { Refusal, showOffline } from "./notices.js";

const ROOT = new URL("..", import.meta.url);
const RETRY_MILLISECONDS = 1000;
const FORGOTTEN = 410;
const GATEWAY_FAULTS = [502, 503, 504];

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** JSON, an ArrayBuffer, or undefined if the server has forgotten what the request names. */
async function exchange(name, args, signal) {
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify(args);
  const response = await fetch(new URL(name, ROOT), { method: "POST", headers, body, signal });
  if (GATEWAY_FAULTS.includes(response.status)) throw new TypeError("no server");
  if (response.status === FORGOTTEN) return undefined;
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = await (isJson ? response.json() : response.arrayBuffer());
  if (!response.ok) throw new Refusal(answer.message ?? "The studio did not answer. Try again.");
  return answer;
}

async function post(name, args, signal) {
  for (;;) {
    let lost = false;
    try {
      return await exchange(name, args, signal);
    } catch (error) {
      lost = error instanceof TypeError; // which is how fetch fails without a network
      if (!lost) throw error;
    } finally {
      showOffline(lost);
    }
    await pause(RETRY_MILLISECONDS);
  }
}

const byKey = (args) => (args.piece ? { ...args, piece: { key: args.piece.key } } : args);

export async function call(name, args, signal) {
  return (await post(name, byKey(args), signal)) ?? (await post(name, args, signal));
}

export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Start the job `id`, or rejoin it, and wait for its result. `signal` stops it. */
export async function runJob(name, id, args, onProgress = () => {}, signal = undefined) {
  signal?.addEventListener("abort", () => exchange(name, { id, stop: true }).catch(() => {}));
  let state = await post(name, { id, ...byKey(args) }, signal);
  while (!state?.result) {
    if (state) onProgress(state);
    state = await post(name, state ? { id } : { id, ...args }, signal);
  }
  return state.result;
}
