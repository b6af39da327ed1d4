// What the page has to say: progress, a lost connection, and one message at a time.

import { $, $$ } from "./dom.js";

/** An error whose message is in the page's own words. */
export class Refusal extends Error {}

function show(notice, text) {
  const appears = notice.hidden && Boolean(text);
  notice.hidden = !text;
  $("span", notice).textContent = text;
  if (appears) notice.scrollIntoView({ block: "nearest" });
}

export function say(text = "", tone = "refusal") {
  $("#message").className = tone;
  show($("#message"), text);
}

export function showProgress(text = "", stop = null) {
  Object.assign($("#stop"), { onclick: stop, hidden: !stop });
  show($("#progress"), text);
  for (const control of $$("[data-starts-work]")) control.disabled = Boolean(text);
}

export function showOffline(offline) {
  $("#offline").hidden = !offline;
}

export function report(error) {
  if (error.name === "AbortError") return;
  if (!(error instanceof Refusal)) console.error(error);
  say(error instanceof Refusal ? error.message : "Something went wrong on this page. Reload it.");
}

/** A handler for something that the visitor does: it clears the last message, and shows its own. */
export function attempt(handler) {
  return async (...args) => {
    say();
    try {
      await handler(...args);
    } catch (error) {
      report(error);
    }
  };
}
