// What the visitor has pointed at, and which parts they hear. Parts are held by name, so that they
// stay as they are from a take to its revision.

export class Selection extends EventTarget {
  bars = null; // the first and last number, as an edit counts them
  parts = new Set();
  muted = new Set();
  soloed = new Set();
  #view = null;
  #anchor = 0; // the bar that was pointed at, of those that a repeat gives the same number

  /** Keep what still exists in `view`, or else start afresh. */
  moveTo(view, keep) {
    this.#view = view;
    const names = keep ? view.parts.map((part) => part.name) : [];
    for (const set of [this.parts, this.muted, this.soloed]) {
      for (const name of set) if (!names.includes(name)) set.delete(name);
    }
    if (!keep || this.bars?.[1] > this.lastNumber) this.bars = null;
  }

  get lastNumber() {
    return Math.max(...this.#view.bars.map((bar) => bar.number));
  }

  /** By places in the list of played bars, in either order. */
  pointAt(one, other, parts = this.parts) {
    this.#anchor = Math.min(one, other);
    const played = this.#view.bars.slice(this.#anchor, Math.max(one, other) + 1);
    const numbers = played.map((bar) => Math.max(bar.number, 1));
    this.set([Math.min(...numbers), Math.max(...numbers)], parts);
  }

  /** The same, for bars as they are written: those that a repeat plays in between do not count. */
  pointAtWritten(one, other) {
    this.#anchor = Math.min(one, other);
    const numbers = [one, other].map((place) => Math.max(this.#view.bars[place].number, 1));
    this.set([Math.min(...numbers), Math.max(...numbers)]);
  }

  set(bars, parts = this.parts) {
    this.bars = bars;
    this.parts = new Set(parts);
    this.dispatchEvent(new Event("change"));
  }

  /** `set` is `parts`, `muted` or `soloed`. */
  toggle(set, name) {
    if (!this[set].delete(name)) this[set].add(name);
    this.dispatchEvent(new Event("change"));
  }

  hasBar(bar) {
    const number = Math.max(bar.number, 1); // a pickup goes with the first bar
    return this.bars !== null && number >= this.bars[0] && number <= this.bars[1];
  }

  /** The start and end of each stretch of selected bars, as they are played. */
  get spans() {
    const spans = [];
    for (const bar of this.#view.bars.filter((each) => this.hasBar(each))) {
      if (spans.at(-1)?.[1] === bar.start) spans.at(-1)[1] = bar.end;
      else spans.push([bar.start, bar.end]);
    }
    return spans;
  }

  get span() {
    const time = this.#view.bars[this.#anchor]?.start;
    const { spans } = this;
    return spans.find(([start, end]) => start <= time && time < end) ?? spans[0] ?? null;
  }

  isHeard({ name }) {
    return this.soloed.size ? this.soloed.has(name) : !this.muted.has(name);
  }

  get tracks() {
    return this.#view.parts.filter((part) => this.isHeard(part)).flatMap((part) => part.tracks);
  }

  /** As the server takes them. To select every part is to leave the choice open. */
  get partPlaces() {
    const places = this.#view.parts.flatMap(({ name }, place) => (this.parts.has(name) ? [place] : []));
    return places.length && places.length < this.#view.parts.length ? places : null;
  }

  get words() {
    const [first, last] = this.bars ?? [];
    const bars = first === last ? `bar ${first}` : `bars ${first}–${last}`;
    return [...this.parts, ...(this.bars ? [bars] : [])].join(", ");
  }
}

export const barAt = (view, time) => Math.max(view.bars.findLastIndex((bar) => bar.start <= time), 0);
