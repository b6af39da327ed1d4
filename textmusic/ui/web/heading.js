// What is said of a take above its music, and its downloads.

import { $, button, disclosure, make } from "./dom.js";
import { nameOf } from "./history.js";
import { say, showProgress } from "./notices.js";
import { call } from "./server.js";

export function showHeading(take) {
  const { items, notes, unheeded } = take.report;
  const inherited = take.report.seed === null ? "from " : ""; // as by a take that was edited by hand
  const seed = take.seed === null ? [] : [`${inherited}seed ${take.seed}`];
  $("#title").textContent = take.name.title;
  $("#facts").replaceChildren(...[nameOf(take), ...take.view.facts, ...seed].map((fact) => make("span", {}, fact)));
  const chip = (className, text) => make("li", { className }, text);
  const verdicts = items.map(({ name, asked, measured, met }) =>
    met ? chip("met", `✓ ${name}: ${measured}`) : chip("unmet", `✗ ${name}: asked for ${asked}; ${measured}`),
  );
  const remarks = unheeded.length ? [`not acted on: ${unheeded.join(", ")}`, ...notes] : notes;
  $("#report").replaceChildren(...verdicts, ...remarks.map((text) => chip("remark", text)));
}

export function offerDownloads(formats, onChoice) {
  disclosure($("#show-downloads"));
  const choice = ([suffix, label]) => button(label, () => onChoice(suffix, label), { "data-starts-work": "" });
  $("#downloads").append(...Object.entries(formats).map(choice));
}

/** The file is made from the browser's own copy of the piece, so there is no link to expire. */
export async function download(take, suffix, label) {
  const stopper = new AbortController();
  showProgress(`Making the ${label} file…`, () => stopper.abort());
  try {
    const args = { piece: take.piece, suffix };
    const [data, lost] = await Promise.all(["download", "left_out"].map((name) => call(name, args, stopper.signal)));
    const name = [take.name.file, `take-${take.number}`, ...(take.seed === null ? [] : [`seed-${take.seed}`])];
    const href = URL.createObjectURL(new Blob([data]));
    make("a", { href, download: name.join("-") + suffix }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (lost.length) say(`The ${label} file leaves out ${lost.join(", ")}.`, "remark");
  } finally {
    showProgress();
  }
}
