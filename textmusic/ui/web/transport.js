// Play, loop and position: what the player is given, and everything that moves with it.

import { $, $$ } from "./dom.js";

function clock(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
}

export class Transport {
  #take = null;
  #looping = false;
  #frame = 0;

  /** `followers` are told the place. `beforePlay` may put another take in place. */
  constructor(player, selection, followers, beforePlay) {
    Object.assign(this, { player, selection, followers });
    const toggle = () => (player.state === "stopped" ? beforePlay(() => player.play()) : player.stop());
    $("#play").onclick = toggle;
    $("#loop").onclick = () => this.#setLooping(!this.#looping);
    $("#position").onchange = ({ target }) => player.seek(target.valueAsNumber);
    document.addEventListener("keydown", (event) => {
      if (event.key !== " " || event.target !== document.body || !$("#play").offsetWidth) return;
      event.preventDefault();
      toggle();
    });
    player.addEventListener("change", () => this.#showState());
    selection.addEventListener("change", () => this.#load());
    // Only one thing plays at a time, the listening tests' pieces included.
    const onlyOne = ({ target }) => {
      player.stop();
      for (const audio of $$("audio")) if (audio !== target) audio.pause();
    };
    document.addEventListener("play", onlyOne, true);
  }

  show(take, keep) {
    this.#take = take;
    $("#position").max = take.view.end;
    this.#setLooping(keep ? this.#looping : take.view.loopStart !== null);
    this.#showState();
  }

  /** A place outside the selected bars ends their looping. */
  playFrom(place) {
    const [start, end] = this.#loop ?? [0, Infinity];
    if (this.selection.span && (place < start || place >= end)) this.#setLooping(false);
    this.player.play(place);
  }

  get #loop() {
    const { loopStart, end } = this.#take.view;
    return this.#looping ? (this.selection.span ?? [loopStart ?? 0, end]) : null;
  }

  #setLooping(looping) {
    this.#looping = $("#loop").ariaPressed = looping;
    this.#load();
  }

  #load() {
    const { piece, view } = this.#take;
    const intro = !this.selection.span; // is heard once, before a whole piece's loop
    this.player.load({ piece, tracks: this.selection.tracks, end: view.end, loop: this.#loop, intro });
  }

  #showState() {
    if (!this.#take) return;
    const { state } = this.player;
    $("#transport").dataset.state = state;
    $("#play").ariaLabel = state === "stopped" ? "Play" : "Pause";
    if (state !== "stopped") for (const audio of $$("audio")) audio.pause();
    this.#showPlace("always");
  }

  #showPlace(follow) {
    const { end } = this.#take.view;
    const place = Math.min(this.player.place, end);
    for (const follower of this.followers) follower.showPlace(place, follow);
    if (!$("#position").matches(":active")) $("#position").value = place;
    const time = `${clock(place)} / ${clock(end)}`;
    if ($("#time").textContent !== time) $("#time").textContent = time;
    cancelAnimationFrame(this.#frame);
    if (this.player.state === "playing") this.#frame = requestAnimationFrame(() => this.#showPlace());
  }
}
