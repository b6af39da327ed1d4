// The one player. It asks the server for a few seconds at a time of the parts that are to be heard,
// and lays these passages end to end, each ringing on into the next. Places are in milliseconds.

import { report } from "./notices.js";
import { call, pause } from "./server.js";

const SAMPLE_RATE = 48000;
const FIRST_PASSAGE = 1500; // short, so that the sound starts soon
const LONGEST_PASSAGE = 8000;
const KEPT_PASSAGES = 24;
const SECONDS_AHEAD = 15;
const SECONDS_TO_START = 0.03;
const SECONDS_TO_HAND_OVER = 0.12;
const SECONDS_TO_FADE = 0.015;
const SECONDS_TO_RING = 2; // after the end

/** One unbroken stretch of playing. `when` is the time on the audio clock of its next passage. */
class Run {
  constructor(context, when) {
    this.context = context;
    this.when = when;
    this.laid = [];
    this.stopper = new AbortController();
    this.output = new GainNode(context);
    this.output.connect(context.destination);
  }

  /** One that is late starts part of the way in if it is to `keepTime`, and else holds up the rest. */
  lay(buffer, start, stop, keepTime) {
    const seconds = (stop - start) / 1000;
    const earliest = this.context.currentTime + SECONDS_TO_START;
    if (this.when < earliest && !(keepTime && this.when + seconds > earliest)) this.when = earliest;
    const source = new AudioBufferSourceNode(this.context, { buffer });
    source.connect(this.output);
    source.start(Math.max(this.when, earliest), Math.max(earliest - this.when, 0));
    this.laid.push({ when: this.when, start, stop });
    this.when += seconds;
  }

  placeAt(time) {
    const passage = this.laid.findLast(({ when }) => when <= time) ?? this.laid[0];
    if (!passage) return null;
    return Math.min(passage.start + 1000 * Math.max(time - passage.when, 0), passage.stop);
  }

  silence(when = 0) {
    this.stopper.abort();
    const time = Math.max(when, this.context.currentTime);
    this.output.gain.setTargetAtTime(0, time, SECONDS_TO_FADE);
    setTimeout(() => this.output.disconnect(), 1000 * (time - this.context.currentTime + 0.2));
  }
}

export class Player extends EventTarget {
  state = "stopped"; // or "waiting" for its first passage, or "playing"
  #source = null;
  #place = 0;
  #run = null;
  #fading = null;
  #context = null;
  #passages = new Map();

  /** Browsers allow sound only after a press, so each press that may lead to some calls this. */
  wake() {
    this.#context ??= new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#context.resume();
  }

  get awake() {
    return this.#context !== null;
  }

  get place() {
    const heard = this.#context?.currentTime - (this.#context?.outputLatency ?? 0);
    return this.#run?.placeAt(heard) ?? this.#place;
  }

  /** `source` is {piece, tracks, end, loop, intro}. Playing goes on in it from the same place. */
  load(source) {
    if (JSON.stringify(source) === JSON.stringify(this.#source)) return;
    this.#source = source;
    if (this.state === "stopped") return;
    const when = this.#context.currentTime + SECONDS_TO_HAND_OVER;
    this.#start(this.#run.placeAt(when) ?? this.#place, when);
  }

  play(place = this.place) {
    this.wake();
    this.stop();
    this.#start(place < this.#source.end ? place : 0, 0);
    this.#announce("waiting");
  }

  stop() {
    this.#place = this.place;
    this.#run?.silence();
    this.#fading?.silence();
    this.#run = this.#fading = null;
    this.#announce("stopped");
  }

  seek(place) {
    if (this.state !== "stopped") return this.play(place);
    this.#place = place;
    this.#announce("stopped");
  }

  #announce(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }

  #start(place, when) {
    const [first, last] = this.#source.loop ?? [0, Infinity];
    const inside = (place >= first || this.#source.intro) && place < last;
    this.#place = inside ? Math.round(place) : first;
    // What is sounding goes on until the new run has something to put in its place.
    this.#run?.stopper.abort();
    if (this.#run?.laid.length) this.#fading = this.#run;
    const run = (this.#run = new Run(this.#context, when));
    this.#feed(run, this.#source, this.#place).catch((error) => {
      if (run !== this.#run) return;
      this.stop();
      report(error);
    });
  }

  async #feed(run, source, place) {
    const { signal } = run.stopper;
    const until = source.loop?.[1] ?? source.end;
    do {
      for (let start = place, size = FIRST_PASSAGE; start < until; size *= 2) {
        await this.#wait(run, SECONDS_AHEAD);
        const stop = Math.min(start + Math.min(size, LONGEST_PASSAGE), until);
        const buffer = await this.#passage(source, { start, stop, until, chase: start === place }, signal);
        signal.throwIfAborted();
        run.lay(buffer, start, stop, this.#fading !== null);
        if (run.laid.length === 1) this.#takeOver(run);
        start = stop;
      }
      place = source.loop?.[0];
    } while (source.loop);
    await this.#wait(run, 0);
    this.#fading?.silence();
    run.silence(run.when + SECONDS_TO_RING);
    this.#run = this.#fading = null;
    this.#place = 0;
    this.#announce("stopped");
  }

  #takeOver(run) {
    this.#fading?.silence(run.laid[0].when);
    this.#fading = null;
    this.#announce("playing");
  }

  /** Until no more than `seconds` are laid ahead. */
  async #wait(run, seconds) {
    while (run.when - this.#context.currentTime > seconds && !run.stopper.signal.aborted) await pause(100);
    run.stopper.signal.throwIfAborted();
  }

  async #passage({ piece, tracks }, span, signal) {
    const name = JSON.stringify([piece.key, tracks, span]);
    if (!this.#passages.has(name)) {
      const wav = await call("passage", { piece, tracks, ...span }, signal);
      const buffer = await this.#context.decodeAudioData(wav);
      if (this.#passages.size >= KEPT_PASSAGES) this.#passages.delete(this.#passages.keys().next().value);
      this.#passages.set(name, buffer);
    }
    return this.#passages.get(name);
  }
}
