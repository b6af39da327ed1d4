// The box for an instruction, with the bars and parts that it is about.

import { $, button, clamp } from "./dom.js";
import { fill, remembered } from "./store.js";

const IDEAS = {
  tune: ["add chords", "4 more bars", "up a tone", "slower", "add guitar and bass"],
  band: ["busier drums", "add strings", "8 more bars", "faster", "as reggae"],
  bars: ["rewrite this"],
  parts: ["rewrite this", "simpler", "busier", "softer", "an octave higher"],
};

export class Instruct {
  #written = false;

  constructor(selection) {
    this.selection = selection;
    this.box = remembered($("#instruction"));
    this.bounds = [$("#first-bar"), $("#last-bar")];
    for (const field of this.bounds) field.onchange = () => this.#typedBars(field);
    $("#unselect").onclick = () => selection.set(null, []);
    selection.addEventListener("change", () => this.#showSelection());
  }

  show(take) {
    this.#written = take.view.abc !== null;
    this.#showSelection();
  }

  /** The bound that was just typed wins, and takes the other along if they would cross. */
  #typedBars(field) {
    if (field.value === "") return this.selection.set(null);
    const typed = clamp(Math.round(field.valueAsNumber), 1, this.selection.lastNumber);
    const [first, last] = this.selection.bars ?? [typed, typed];
    const isFirst = field === this.bounds[0];
    this.selection.set(isFirst ? [typed, Math.max(typed, last)] : [Math.min(typed, first), typed]);
  }

  #showSelection() {
    const { bars, parts } = this.selection;
    this.bounds.forEach((field, end) => (field.value = bars?.[end] ?? ""));
    $("#chosen-parts").textContent = [...parts].join(", ") || "all parts";
    $("#unselect").hidden = !bars && !parts.size;
    const pointed = this.#written ? bars && "bars" : (bars || parts.size) && "parts";
    const suggest = (idea) => {
      fill(this.box, idea);
      this.box.focus();
    };
    const ideas = IDEAS[pointed || (this.#written ? "tune" : "band")];
    $("#ideas").replaceChildren(...ideas.map((idea) => button(idea, () => suggest(idea))));
  }
}
