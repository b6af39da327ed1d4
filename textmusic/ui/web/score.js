// The score: a picture engraved at the page's width, with the selection and the playing drawn over it.

import { $, make, percent, pointing } from "./dom.js";
import { Refusal, report } from "./notices.js";
import { barAt } from "./selection.js";
import { call } from "./server.js";

const WIDTH_STEP = 40; // so that a small change of width needs no new engraving
const [NARROWEST, WIDEST] = [320, 1400];
const SCALE = 0.8; // at which the picture is shown
const MARGIN = 14; // above and below a measure's staves

export class Score {
  #take = null;
  #wanted = null;
  #score = null;
  #measure = null;
  #place = 0;

  constructor(selection, playFrom) {
    this.selection = selection;
    this.panel = $("#score");
    this.paper = $("#score .paper");
    this.selected = make("div", { className: "selected" });
    this.cursor = make("div", { className: "cursor" }, make("div"));
    pointing(this.paper, {
      locate: (event) => this.#score && this.#locate(event),
      click: (span) => playFrom(span.start),
      drag: (from, to) => selection.pointAtWritten(this.#barOf(from), this.#barOf(to)),
    });
    new ResizeObserver(() => this.refresh()).observe(this.panel);
    selection.addEventListener("change", () => this.#showSelection());
  }

  show(take) {
    this.#take = take;
    this.#wanted = this.#score = null;
    this.paper.replaceChildren(make("p", { className: "hint" }, "Engraving…"));
  }

  /** Engrave the take, if the score is in sight and is not yet of this take and width. */
  async refresh() {
    if (!this.#take || !this.panel.offsetWidth) return;
    const room = WIDTH_STEP * Math.floor(this.panel.offsetWidth / SCALE / WIDTH_STEP);
    const width = Math.min(Math.max(room, NARROWEST), WIDEST);
    if (this.#wanted?.width === width) return;
    const wanted = (this.#wanted = { piece: this.#take.piece, width });
    try {
      const score = await call("score", wanted);
      if (wanted === this.#wanted) this.#draw(score);
    } catch (error) {
      if (!(error instanceof Refusal)) return report(error);
      if (wanted === this.#wanted) this.paper.replaceChildren(make("p", { className: "hint" }, error.message));
    }
  }

  showPlace(time) {
    this.#place = time;
    const span = this.#score?.spans.findLast(({ start }) => start <= time) ?? this.#score?.spans[0];
    if (!span) return;
    this.cursor.firstChild.style.left = percent(Math.min((time - span.start) / (span.end - span.start), 1));
    if (span.measure === this.#measure) return;
    this.#measure = this.cursor.dataset.measure = span.measure;
    this.#over(span.measure, this.cursor);
    const top = this.cursor.offsetTop - this.panel.scrollTop;
    if (top < 0 || top + this.cursor.offsetHeight > this.panel.clientHeight) {
      this.panel.scrollTo({ top: this.cursor.offsetTop - 2 * MARGIN, behavior: "smooth" });
    }
  }

  #draw(score) {
    this.#score = score;
    this.#measure = null;
    const src = URL.createObjectURL(new Blob([score.svg], { type: "image/svg+xml" }));
    const [width, height] = score.size;
    const onload = () => URL.revokeObjectURL(src);
    const picture = make("img", { src, width, height, onload, alt: "Score", draggable: false });
    this.paper.replaceChildren(picture, this.selected, this.cursor);
    this.#showSelection();
    this.showPlace(this.#place);
  }

  #over(measure, element = make("div")) {
    const [left, top, right, bottom] = this.#score.boxes[measure];
    const [width, height] = this.#score.size;
    Object.assign(element.style, {
      left: percent(left / width),
      width: percent((right - left) / width),
      top: percent((top - MARGIN) / height),
      height: percent((bottom - top + 2 * MARGIN) / height),
    });
    return element;
  }

  #barOf({ start, end }) {
    return barAt(this.#take.view, (start + end) / 2);
  }

  #showSelection() {
    if (!this.#score) return;
    const chosen = this.#score.spans.filter((span) => this.selection.hasBar(this.#take.view.bars[this.#barOf(span)]));
    const measures = new Set(chosen.map((span) => span.measure));
    this.selected.replaceChildren(...[...measures].map((measure) => this.#over(measure)));
  }

  /** The first playing of the nearest measure. */
  #locate({ clientX, clientY }) {
    const frame = this.paper.getBoundingClientRect();
    const scale = this.#score.size[0] / frame.width;
    const [x, y] = [(clientX - frame.left) * scale, (clientY - frame.top) * scale];
    const distance = ({ measure }) => {
      const [left, top, right, bottom] = this.#score.boxes[measure];
      const offSystem = Math.max(top - y, y - bottom, 0);
      return this.#score.size[0] * offSystem + Math.max(left - x, x - right, 0);
    };
    return this.#score.spans.reduce((best, span) => (distance(span) < distance(best) ? span : best));
  }
}
