// The plan, as a form. It starts as what was measured in the take, and its changes are kept as a draft.

import { $, button, make } from "./dom.js";
import { attempt, report } from "./notices.js";
import { call } from "./server.js";
import { note } from "./store.js";

const OPEN = "any";
const EFFORT_WORDS = { rest: "rests", usual: "plays" };

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const labelled = (text, field) => make("label", {}, make("span", {}, capital(text)), field);

export class PlanEditor {
  form = null;
  #take = null;

  constructor(choices) {
    this.choices = choices;
    this.fields = $("#plan .fields");
    $("#plan").onreset = (event) => {
      event.preventDefault();
      note(`plan/${this.#take.id}`, null);
      this.show(this.#take);
      this.refresh();
    };
  }

  show(take) {
    this.#take = take;
    this.form = null;
    this.fields.replaceChildren(make("p", { className: "hint" }, "Measuring…"));
  }

  async refresh() {
    const take = this.#take;
    if (this.form || !take) return;
    const form = note(`plan/${take.id}`) ?? (await call("plan", { piece: take.piece }).catch(report));
    if (form && take === this.#take && !this.form) this.#draw((this.form = form));
  }

  /** Keep the draft, and draw it again with the focus where it was. */
  #changed(redraw) {
    note(`plan/${this.#take.id}`, this.form);
    if (!redraw) return;
    const focused = document.activeElement?.ariaLabel;
    this.#draw(this.form);
    [...$("#plan").elements].find((field) => focused && field.ariaLabel === focused)?.focus();
  }

  /** A field for `owner[name]`. With `after`, a change has consequences, and the form is redrawn. */
  #select(label, owner, name, words, { open = false, texts = {}, after = null } = {}) {
    const value = owner[name] ?? "";
    const values = new Set([...(open ? [""] : []), ...words, value]);
    const options = [...values].map((word) => new Option(texts[word] ?? (word || OPEN), word));
    const onchange = ({ target }) => {
      if (target.value) owner[name] = target.value;
      else delete owner[name];
      target.dataset.value = target.value;
      after?.();
      this.#changed(Boolean(after));
    };
    return make("select", { ariaLabel: label, value, onchange, "data-value": value }, options);
  }

  #input(label, owner, name, props) {
    const read = { number: (field) => field.valueAsNumber, checkbox: (field) => field.checked };
    const oninput = ({ target }) => {
      owner[name] = read[target.type]?.(target) ?? target.value;
      this.#changed(false);
    };
    const shown = props.type === "checkbox" ? { checked: owner[name] } : { value: owner[name] ?? "" };
    return make("input", { ariaLabel: label, oninput, ...props, ...shown });
  }

  #action(text, label, change) {
    const act = () => {
      change();
      this.#changed(true);
    };
    return button(text, act, { ariaLabel: label, title: label, className: "quiet" });
  }

  #draw(form) {
    const rest = form.kind === "abc" ? this.#tune() : this.#band(form);
    this.fields.replaceChildren(make("div", { className: "row" }, this.#piece(form)), ...rest);
  }

  #tune() {
    return this.#table("Strains", ["Letter", "Bars", "Repeated", "Chords"], (strain, title) => [
      this.#select(`Letter of ${title}`, strain, "letter", this.choices.abc.letters),
      this.#input(`Bars of ${title}`, strain, "bars", { type: "number" }),
      this.#input(`Repeat of ${title}`, strain, "repeat", { type: "checkbox" }),
    ]);
  }

  #band({ parts, sections }) {
    const { names, letters, energies, efforts, instruments } = this.choices.midi;
    const playing = parts.map((part) => part.instrument);
    const labels = playing.map((name, place) => (playing.indexOf(name) < place ? `${name} 2` : name));
    const addPart = () => {
      parts.push({ instrument: ["piano", ...instruments].find((name) => !playing.includes(name)), manner: {} });
      for (const section of sections) section.efforts.push("usual");
    };
    const table = this.#table("Sections", ["Name", "Letter", "Bars", "Energy", ...labels, "Chords"], (section, title) => [
      this.#select(`Name of ${title}`, section, "name", names, { after: () => delete section.letter }),
      this.#select(`Letter of ${title}`, section, "letter", letters, { open: true }),
      this.#input(`Bars of ${title}`, section, "bars", { type: "number" }),
      this.#select(`Energy of ${title}`, section, "energy", energies, { open: true }),
      ...parts.map((_, part) =>
        this.#select(`Part ${part + 1} in ${title}`, section.efforts, part, efforts, { texts: EFFORT_WORDS }),
      ),
    ]);
    const rows = parts.map((part, place) => this.#part(part, place));
    return [...table, make("h3", {}, "Parts"), ...rows, this.#action("Add a part", "Add a part", addPart)];
  }

  /** A row for each section: the cells of `cellsOf`, its chords, and ways to move, copy and remove it. */
  #table(heading, heads, cellsOf) {
    const { sections } = this.form;
    const row = (section, place) => {
      const title = `section ${place + 1}`;
      const earlier = () => sections.splice(place - 1, 0, ...sections.splice(place, 1));
      const cells = [
        ...cellsOf(section, title),
        this.#input(`Chords of ${title}`, section, "chords", { className: "chords", placeholder: OPEN }),
        [
          place > 0 && this.#action("↑", `Move ${title} earlier`, earlier),
          this.#action("+", `Copy ${title}`, () => sections.splice(place, 0, structuredClone(section))),
          sections.length > 1 && this.#action("×", `Remove ${title}`, () => sections.splice(place, 1)),
        ],
      ];
      return make("tr", {}, cells.map((cell) => make("td", {}, cell)));
    };
    const top = make("tr", {}, heads.map((text) => make("th", {}, capital(text))));
    return [
      make("h3", {}, heading),
      make("div", { className: "table" }, make("table", {}, top, sections.map(row))),
      make("p", { className: "hint" }, `${heading} with one letter are the same music. Chords go round until the bars are full. What is left open is up to the model.`),
    ];
  }

  #piece(form) {
    const { keys, meters } = this.choices;
    const { traits, switches } = this.choices[form.kind];
    const key = this.#select("Key", form, "key", keys);
    key.onchange = attempt(async () => {
      try {
        const moved = await call("plan_in_key", { form, key: key.value });
        // Only what a key changes, since the visitor may have typed on in the meantime.
        form.key = moved.key;
        moved.sections.forEach(({ chords }, place) => Object.assign(form.sections[place] ?? {}, { chords }));
      } finally {
        if (form === this.form) this.#changed(true);
      }
    });
    return [
      labelled("Key", key),
      labelled("Meter", this.#select("Meter", form, "meter", meters)),
      labelled("Tempo", this.#input("Tempo", form, "tempo", { type: "number" })),
      ...Object.entries(traits).map(([name, words]) =>
        labelled(name, this.#select(capital(name), form.traits, name, words, { open: true })),
      ),
      ...Object.entries(switches).map(([name, label]) => labelled(label, this.#input(label, form, name, { type: "checkbox" }))),
    ];
  }

  #part(part, place) {
    const { instruments, unpitched, roles, manners } = this.choices.midi;
    const label = (name) => `${capital(name)} of part ${place + 1}`;
    const isPitched = () => !unpitched.includes(part.instrument);
    const ways = () => manners[isPitched() ? (part.role ?? "") : part.instrument];
    const after = () => {
      if (!isPitched() || !roles.includes(part.role)) delete part.role;
      for (const [name, word] of Object.entries(part.manner)) {
        if (!ways()[name]?.includes(word)) delete part.manner[name];
      }
    };
    const remove = () => {
      this.form.parts.splice(place, 1);
      for (const section of this.form.sections) section.efforts.splice(place, 1);
    };
    return make(
      "div",
      { className: "row part" },
      labelled("Instrument", this.#select(label("instrument"), part, "instrument", instruments, { after })),
      isPitched() && labelled("Role", this.#select(label("role"), part, "role", roles, { open: true, after })),
      Object.entries(ways()).map(([name, words]) =>
        labelled(name, this.#select(label(name), part.manner, name, words, { open: true })),
      ),
      this.form.parts.length > 1 && this.#action("×", `Remove part ${place + 1}`, remove),
    );
  }
}
