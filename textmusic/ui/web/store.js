// The visitor's work, kept in their browser. A take with no `piece` yet is still being made.

import { say } from "./notices.js";

const FORMAT_VERSION = 1;
const DATABASE = "textmusic";

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database = null;

function opened() {
  if (!database) {
    const request = indexedDB.open(DATABASE, FORMAT_VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore("takes", { keyPath: "id" });
    database = settled(request);
  }
  return database;
}

/** The page works on without storage, and says so. */
async function transact(mode, act) {
  try {
    const transaction = (await opened()).transaction("takes", mode);
    const request = act(transaction.objectStore("takes"));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch (error) {
    const cause =
      error?.name === "VersionError"
        ? "Your history is from a newer studio, and is left as it is."
        : "This browser will not keep your takes.";
    say(`${cause} Download what you make before you leave.`);
  }
}

export async function storedTakes() {
  const takes = (await transact("readonly", (store) => store.getAll())) ?? [];
  return takes.sort((one, other) => one.asked - other.asked);
}

/** A view is drawn from the piece by the server, so it is not part of the format. */
export const keep = ({ view, ...take }) => transact("readwrite", (store) => store.put(take));
export const discard = (take) => transact("readwrite", (store) => store.delete(take.id));

/** Small things that change at each keystroke, and so must be written at once. */
export function note(name, value) {
  const key = `${DATABASE}/${FORMAT_VERSION}/${name}`;
  try {
    if (value === undefined) return JSON.parse(localStorage.getItem(key));
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // `transact` tells of a browser that keeps nothing.
  }
  return null;
}

/** A field that has the same value after a reload. */
export function remembered(field) {
  field.value = note(field.id) ?? field.value;
  field.addEventListener("input", () => note(field.id, field.value));
  return field;
}

export function fill(field, text) {
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
