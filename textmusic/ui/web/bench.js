// The workbench: which take is open, and what each thing that the visitor does leads to.

import { differences } from "./compare.js";
import { Describe } from "./describe.js";
import { $, Tabs, onSubmit } from "./dom.js";
import { download, offerDownloads, showHeading } from "./heading.js";
import { nameOf, revealCurrent, showHistory } from "./history.js";
import { Instruct } from "./instruct.js";
import { Refusal, attempt, report } from "./notices.js";
import { PlanEditor } from "./plan.js";
import { Roll } from "./roll.js";
import { Score } from "./score.js";
import { Selection } from "./selection.js";
import { fill, note } from "./store.js";
import { Takes } from "./takes.js";
import { Transport } from "./transport.js";

const UNDO = /^\W*(undo|revert|go back)( (it|that|this))?\W*$/i;

const adding = (error, words) => (error instanceof Refusal ? new Refusal(`${error.message} ${words}`) : error);

export class Bench {
  takes = new Takes();
  selection = new Selection();
  take = null;
  compared = null;
  #opening = null;
  #working = false;

  constructor(setup, player) {
    const { selection } = this;
    const playFrom = attempt((place) => this.#settled(() => this.transport.playFrom(place)));
    this.player = player;
    this.describe = new Describe(setup, (wishes) => this.#work(wishes));
    this.roll = new Roll(selection, playFrom);
    this.score = new Score(selection, playFrom);
    this.plan = new PlanEditor(setup.plan);
    this.instruct = new Instruct(selection);
    this.transport = new Transport(player, selection, [this.roll, this.score], attempt((play) => this.#settled(play)));
    this.views = new Tabs($("#views"), (id) => this[id]?.refresh());
    this.text = $("#abc textarea");

    onSubmit($("#revise"), attempt(() => this.#settled(() => this.#revise())));
    onSubmit($("#plan"), attempt(() => this.#followPlan()));
    onSubmit($("#abc"), attempt(() => this.#settled(() => this.#showRedrawn())));
    $("#to-history").onclick = () => $("#history [aria-current=true]").focus();
    offerDownloads(setup.formats, attempt((...format) => this.#settled(() => download(this.take, ...format))));
    $("#again").onclick = attempt(() => this.#tryAgain());
    $("#swap").onclick = attempt(() => this.open(this.compared, { against: this.take, keep: true }));
    this.text.oninput = () => note(`abc/${this.take.id}`, this.#retyped ? this.text.value : null);
    $("#abc").onreset = (event) => {
      event.preventDefault();
      fill(this.text, this.take.view.abc);
    };
  }

  /** Open what the visitor left, and rejoin the work that was under way. */
  async resume() {
    const unfinished = await this.takes.load();
    const left = this.takes.byId(note("take")) ?? this.takes.list.at(-1);
    if (left) await this.open(left).catch(report);
    $("#studio").classList.add("ready");
    if (this.take) this.#revealTake();
    if (unfinished.length) await this.#fulfil(unfinished);
  }

  /** With `keep`, the selection, the mixer and the playing go on in the take. */
  async open(take, { against = this.takes.byId(take.parent), keep = false } = {}) {
    this.#opening = take;
    this.#showHistory(); // so that a take which will not open can still be deleted
    await this.takes.withView(take);
    if (this.#opening !== take) return;
    if (!keep) {
      this.player.stop();
      this.player.seek(0);
    }
    const stay = keep && (this.take?.view.abc === null) === (take.view.abc === null);
    this.take = take;
    note("take", take.id);
    this.selection.moveTo(take.view, keep);
    showHeading(take);
    this.roll.show(take.view, keep);
    for (const panel of [this.score, this.plan, this.instruct]) panel.show(take);
    this.transport.show(take, keep);
    this.text.value = note(`abc/${take.id}`) ?? take.view.abc ?? "";
    this.#layOut(take.view.abc !== null, stay);
    $("#again").hidden = !take.args;
    this.#compare(against).catch(report);
    revealCurrent();
  }

  /** Written music leads with its score, and a band with its piano roll. */
  #layOut(written, stay) {
    const second = $(written ? "#overview" : "#details");
    if (second.nextElementSibling) $("#take").append(second);
    $("#take").classList.toggle("written", written);
    this.views.offer(written ? ["score", "plan", "abc"] : ["plan", "score"], stay);
  }

  async #compare(other) {
    const { take } = this;
    this.compared = other ?? null;
    this.#showHistory();
    $("#swap").hidden = !other;
    $("#swap").textContent = other ? `⇄ ${nameOf(other)}` : "";
    $("#swap").ariaLabel = other ? `Switch to ${nameOf(other)}` : null;
    $("#legend").textContent = other ? `Underlined bars differ from ${nameOf(other)}.` : "";
    if (other) await this.takes.withView(other);
    if (take === this.take && (other ?? null) === this.compared) {
      this.roll.showChanges(differences(take.view, other?.view ?? take.view));
    }
  }

  #showHistory() {
    $("#studio").classList.toggle("empty", !this.takes.list.length);
    const open = async (take) => {
      const playing = this.player.state !== "stopped";
      await this.open(take);
      this.#revealTake();
      if (playing) this.player.play();
    };
    showHistory(this.takes.list, this.take, this.compared, {
      open: attempt(open),
      compare: attempt((take) => this.#compare(take === this.compared ? null : take)),
      remove: attempt((take) => this.#remove(take)),
    });
  }

  async #remove(take) {
    if (!confirm(`Delete ${nameOf(take)}? This cannot be undone.`)) return;
    await this.takes.remove(take);
    if (take !== this.take) return this.#compare(take === this.compared ? null : this.compared);
    this.player.stop();
    const next = this.takes.byId(take.parent) ?? this.takes.list.at(-1);
    return next ? this.open(next) : this.#showHistory();
  }

  #work(wishes, options) {
    this.player.wake();
    return this.#fulfil(this.takes.request(wishes), options);
  }

  /** The first take to arrive is opened and played. Any others join the history. */
  async #fulfil(requests, { quietly = false } = {}) {
    if (this.#working) throw new Refusal("Wait for the piece that is being made, or stop it.");
    this.#working = true;
    let first = null;
    try {
      for await (const result of this.takes.fulfil(requests)) {
        first ??= result;
        if (result === first && result.piece) await this.#present(result, quietly);
        else this.#showHistory();
      }
    } finally {
      this.#working = false;
    }
    return first;
  }

  async #present(take, quietly) {
    const keep = Boolean(take.parent) && take.action !== "follow_plan";
    if (take.action === "retype") note(`abc/${take.parent}`, null);
    this.player.stop();
    await this.open(take, { keep });
    if (quietly) return;
    if (this.player.awake) this.player.play(this.selection.span?.[0] ?? 0);
    this.#revealTake();
  }

  #revealTake() {
    const { top } = $("#take").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 4) $("#take").scrollIntoView();
  }

  get #retyped() {
    const { abc } = this.take.view;
    return abc !== null && this.text.value !== abc;
  }

  /** Typing in the ABC box counts: it becomes a take before anything is played, changed or saved. */
  async #settled(next) {
    if (this.#retyped) {
      const wish = { action: "retype", args: { text: this.text.value }, words: "Edited by hand", parent: this.take.id };
      await this.#work([wish], { quietly: true }).catch((error) => {
        this.views.open("abc");
        this.text.focus();
        throw adding(error, "Mend the text, or press Undo my changes.");
      });
    }
    return next();
  }

  #showRedrawn() {
    this.views.open("score");
    this.player.play();
  }

  async #undo() {
    const source = this.takes.byId(this.take.parent);
    if (!source) throw new Refusal("This take was not made from another, so there is nothing to undo.");
    fill(this.instruct.box, "");
    await this.open(source, { against: this.take, keep: true });
  }

  async #revise() {
    const { selection, instruct } = this;
    const instruction = instruct.box.value;
    if (UNDO.test(instruction)) return this.#undo();
    const args = { instruction, bars: selection.bars, parts: selection.partPlaces, settings: this.describe.settings };
    const target = selection.words;
    await this.#work([{ action: "revise", args, words: instruction, target, parent: this.take.id }]).catch((error) => {
      // A selection that is left from an earlier revision is easily overlooked.
      throw target ? adding(error, `Selected: ${target}.`) : error;
    });
    if (instruct.box.value === instruction) fill(instruct.box, "");
  }

  #followPlan() {
    if (!this.plan.form) return;
    const args = { form: structuredClone(this.plan.form), prompt: this.take.prompt, settings: this.describe.settings };
    return this.#work([{ action: "follow_plan", args, words: "From the plan", parent: this.take.id }]);
  }

  #tryAgain() {
    const { action, args, words, target, parent } = this.take;
    const settings = { ...args.settings, seed: null };
    return this.#work([{ action, args: { ...args, settings }, words, target, parent }]);
  }
}
