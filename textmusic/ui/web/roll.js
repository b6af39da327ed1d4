// The piano roll: a lane for each part under the sections and the bar numbers, with the mixer beside it.

import { $, button, clamp, make, percent, pointing } from "./dom.js";
import { barAt } from "./selection.js";

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 8; // that the style sheet has
const LEAST_ROWS = 14;
const LEAST_BAR_WIDTH = 9;
const NUMBER_WIDTH = 30;
const MOST_ZOOM = 16;

function notesPicture(part, end) {
  const pitches = [...new Set(part.notes.map((note) => note[2]))].sort((a, b) => b - a);
  const rowOf = (pitch) => (part.drums ? pitches.indexOf(pitch) : pitches[0] - pitch);
  const used = pitches.length ? rowOf(pitches.at(-1)) + 1 : 1;
  const rows = Math.max(used, LEAST_ROWS);
  const strokes = part.notes.map(([start, stop, pitch]) => {
    const length = part.drums ? 0 : 0.8 * (stop - start); // a stroke's round ends add to it
    return `M${start} ${rowOf(pitch) + 0.5}h${length}`;
  });
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 ${(used - rows) / 2} ${end} ${rows}`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", strokes.join(""));
  return picture;
}

export class Roll {
  #view = null;
  #zoom = 1;
  #names = []; // of the parts so far, so that each keeps its colour through revisions

  constructor(selection, playFrom) {
    this.selection = selection;
    this.playFrom = playFrom;
    this.scroller = $("#roll .scroller");
    this.sheet = $("#roll .sheet");
    const locate = (event) => this.#locate(event);
    const click = ({ bar }) => playFrom(this.#view.bars[bar].start);
    pointing($("#ruler"), { locate, click, drag: (from, to) => selection.pointAt(from.bar, to.bar) });
    pointing($("#lanes"), { locate, click, drag: (from, to) => this.#dragLanes(from, to) });
    $("#zoom-in").onclick = () => this.#zoomBy(2);
    $("#zoom-out").onclick = () => this.#zoomBy(0.5);
    new ResizeObserver(() => this.#view && this.#fit()).observe(this.scroller);
    selection.addEventListener("change", () => this.showSelection());
  }

  show(view, keep) {
    this.#view = view;
    if (!keep) [this.#zoom, this.scroller.scrollLeft, this.#names] = [1, 0, []];
    this.#names = [...new Set([...this.#names, ...view.parts.map(({ name }) => name)])];
    $("#roll").classList.toggle("formless", !view.sections.length);
    $("#sections").replaceChildren(...view.sections.map((section) => this.#section(section)));
    $("#mixer").replaceChildren(...view.parts.map((part) => this.#strip(part)));
    const lanes = view.parts.map((part) => {
      const layers = ["changes", "selected"].map((className) => make("div", { className }));
      return make("div", { className: `lane ${this.#colour(part.name)}` }, layers, notesPicture(part, view.end));
    });
    $("#lanes").replaceChildren(...lanes);
    this.#fit();
    this.showSelection();
  }

  /** `changes` has, for each part, the places of some bars. */
  showChanges(changes) {
    [...$("#lanes").children].forEach((lane, part) => {
      const bars = changes[part].map((place) => this.#view.bars[place]);
      $(".changes", lane).replaceChildren(...bars.map((bar) => this.#over(bar.start, bar.end)));
    });
  }

  showSelection() {
    const { selection } = this;
    const spans = selection.bars || !selection.parts.size ? selection.spans : [[0, this.#view.end]];
    this.#view.parts.forEach((part, place) => {
      const [lane, strip] = [$("#lanes").children[place], $("#mixer").children[place]];
      const chosen = !selection.parts.size || selection.parts.has(part.name);
      $(".selected", lane).replaceChildren(...(chosen ? spans : []).map((span) => this.#over(...span)));
      lane.classList.toggle("silent", !selection.isHeard(part));
      for (const control of strip.children) control.ariaPressed = selection[control.value].has(part.name);
    });
  }

  showPlace(time, follow) {
    $("#playhead").style.left = percent(time / this.#view.end);
    const x = (time / this.#view.end) * this.sheet.offsetWidth - this.scroller.scrollLeft;
    const width = this.scroller.clientWidth;
    const leaving = x > 0.92 * width && x < 1.05 * width;
    // Someone who has scrolled elsewhere while it plays is left there.
    if (follow === "always" ? x < 0 || x > width : leaving) this.scroller.scrollLeft += x - 0.08 * width;
  }

  #over(start, stop, element = make("div")) {
    const { end } = this.#view;
    Object.assign(element.style, { left: percent(start / end), width: percent((stop - start) / end) });
    return element;
  }

  #section({ name, first, last }) {
    const { bars } = this.#view;
    const choose = () => {
      this.selection.pointAt(first, last);
      this.playFrom(bars[first].start);
    };
    return this.#over(bars[first].start, bars[last].end, button(name, choose, { title: name }));
  }

  #colour(name) {
    return `colour-${this.#names.indexOf(name) % COLOURS}`;
  }

  #strip({ name }) {
    const toggle = (text, set, label) =>
      button(text, () => this.selection.toggle(set, name), { value: set, title: label, ariaLabel: label });
    return make(
      "div",
      { className: `strip ${this.#colour(name)}` },
      toggle(name, "parts", `Select ${name}`),
      toggle("M", "muted", `Mute ${name}`),
      toggle("S", "soloed", `Solo ${name}`),
    );
  }

  #zoomBy(factor) {
    const before = this.sheet.offsetWidth;
    const left = this.scroller.scrollLeft;
    this.#zoom = clamp(this.#zoom * factor, 1, MOST_ZOOM);
    this.#fit();
    this.scroller.scrollLeft = (left * this.sheet.offsetWidth) / before;
  }

  /** Size the sheet, and number as many bars as there is room for. */
  #fit() {
    const { bars } = this.#view;
    const width = this.#zoom * Math.max(this.scroller.clientWidth, LEAST_BAR_WIDTH * bars.length);
    this.sheet.style.width = `${width}px`;
    const every = 2 ** Math.max(Math.ceil(Math.log2((NUMBER_WIDTH * bars.length) / width)), 0);
    const marks = bars.map(({ start, end, number }, place) => {
      const named = number > 0 && (number - 1) % every === 0 && number !== bars[place - 1]?.number;
      return this.#over(start, end, make("div", { className: named ? "named" : "" }, named && `${number}`));
    });
    $("#ruler").replaceChildren(...marks);
  }

  #locate({ clientX, clientY }) {
    const box = $("#lanes").getBoundingClientRect();
    const { parts, end } = this.#view;
    const lane = clamp(Math.floor(((clientY - box.top) / box.height) * parts.length), 0, parts.length - 1);
    return { bar: barAt(this.#view, ((clientX - box.left) / box.width) * end), lane };
  }

  #dragLanes(from, to) {
    const crossed = this.#view.parts.slice(Math.min(from.lane, to.lane), Math.max(from.lane, to.lane) + 1);
    const some = crossed.length < this.#view.parts.length ? crossed : [];
    this.selection.pointAt(from.bar, to.bar, some.map(({ name }) => name));
  }
}
