// The box for an instruction, with the bars and parts that it is about.

import { $, button } from "./dom.js";
import { say } from "./notices.js";
import { fill, remembered } from "./store.js";

const IDEAS = {
  tune: ["add chords", "add ornaments", "add a second voice", "up a tone", "add guitar and bass"],
  band: ["busier drums", "add strings", "8 more bars", "faster", "as reggae"],
  bars: ["rewrite this"],
  parts: ["rewrite this", "simpler", "busier", "softer", "an octave higher"],
};

export class Instruct {
  #written = false;
  #hasChords = false;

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
    this.#hasChords = take.view.parts.some(({ name }) => name === "Chords");
    this.#showSelection();
  }

  /** The bound that was just typed wins, and takes the other along if they would cross. */
  #typedBars(field) {
    const { bars, lastNumber } = this.selection;
    const isFirst = field === this.bounds[0];
    if (field.value === "") return this.selection.set(isFirst || !bars ? null : [bars[0], bars[0]]);
    if (field.valueAsNumber > lastNumber) {
      say(`The last bar is ${lastNumber}.${this.#written ? " A bar that is repeated keeps its number." : ""}`);
      return this.selection.set(null);
    }
    const typed = Math.max(Math.round(field.valueAsNumber), 1);
    const [first, last] = bars ?? [typed, typed];
    this.selection.set(isFirst ? [typed, Math.max(typed, last)] : [Math.min(typed, first), typed]);
  }

  #showSelection() {
    const { bars, parts } = this.selection;
    // For one bar, the second box stays empty, ready for a number to be typed.
    const [first, last] = bars ?? [];
    this.bounds[0].value = first ?? "";
    Object.assign(this.bounds[1], { value: last > first ? last : "", placeholder: first ?? "all" });
    $("#chosen-parts").textContent = [...parts].join(", ") || "all parts";
    $("#unselect").hidden = !bars && !parts.size;
    const pointed = this.#written ? bars && "bars" : (bars || parts.size) && "parts";
    const suggest = (idea) => {
      fill(this.box, idea);
      this.box.focus();
    };
    const ideas = IDEAS[pointed || (this.#written ? "tune" : "band")].filter(
      (idea) => idea !== "add chords" || !this.#hasChords,
    );
    $("#ideas").replaceChildren(...ideas.map((idea) => button(idea, () => suggest(idea))));
  }
}
