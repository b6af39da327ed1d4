// The list of takes: each composed or opened piece, newest first, with its revisions under it.

import { $, button, make } from "./dom.js";

const DEEPEST = 3; // levels that are indented

export const nameOf = (take) => `Take ${take.number}`;

function* family(take, takes, depth = 0) {
  yield [take, depth];
  const children = takes.filter((each) => each.parent === take.id);
  // A line of revisions stays in one column. Only a fork steps further in.
  const step = depth === 0 || children.length > 1 ? 1 : 0;
  for (const child of children) yield* family(child, takes, depth + step);
}

export function showHistory(takes, current, compared, { open, compare, remove }) {
  const roots = takes.filter((take) => !takes.some(({ id }) => id === take.parent)).reverse();
  const entry = ([take, depth], row, rows) => {
    const name = nameOf(take);
    const source = takes.find(({ id }) => id === take.parent);
    const branch = source && source !== rows[row - 1][0] && `from ${nameOf(source)}`;
    const detail = [branch, take.target].filter(Boolean).join(": ");
    const text = [make("b", {}, name), make("span", {}, take.words), detail && make("small", {}, detail)];
    return make(
      "li",
      { className: `depth-${Math.min(depth, DEEPEST)}` },
      button(text, () => open(take), { className: "open", ariaCurrent: take === current, title: take.words }),
      take !== current &&
        button("⇄", () => compare(take), {
          ariaLabel: `Compare with ${name}`,
          title: "Compare",
          ariaPressed: take === compared,
        }),
      button("×", () => remove(take), { ariaLabel: `Delete ${name}`, title: "Delete" }),
    );
  };
  $("#history").replaceChildren(...roots.flatMap((root) => [...family(root, takes)]).map(entry));
}

/** Scroll the list, and never the page, to the open take. */
export function revealCurrent() {
  const [list, row] = [$("#history"), $("#history [aria-current=true]")];
  const [frame, box] = [list, row].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(box.top - frame.top, 0) + Math.max(box.bottom - frame.bottom, 0);
}
