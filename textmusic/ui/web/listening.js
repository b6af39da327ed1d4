// The two blind tests. Each plays a pair, asks its questions, and sends one vote.

import { $, make, onSubmit } from "./dom.js";
import { Refusal, attempt, showProgress } from "./notices.js";
import { call, newId, runJob } from "./server.js";

const SIDES = ["A", "B"];
const EITHER = [...SIDES, "No difference"];
// By the name that the server gives it: each question's words, and its answers. The third is no side.
const TESTS = {
  settings: {
    adherence: ["Which fits the prompt better?", EITHER],
    preference: ["Which do you prefer?", EITHER],
  },
  machine: { guess: ["Which is the machine's?", [...SIDES, "I know this tune"]] },
};

function question([name, [words, answers]]) {
  const choice = (text, value) => make("label", {}, make("input", { type: "radio", name, value }), text);
  return make("fieldset", {}, make("legend", {}, words), answers.map(choice));
}

function outcome({ saved, machine }, { guess }) {
  const kept = saved
    ? "Your vote is saved."
    : "The studio cannot write its file of votes. It keeps your vote, and will save it when it can.";
  if (guess === undefined) return kept;
  if (guess === null) return `This pair will not count. ${kept}`;
  return `${guess === machine ? "Right" : "No"}: the machine's was ${SIDES[machine]}. ${kept}`;
}

class Test {
  constructor(name) {
    this.name = name;
    this.form = $(`#${name}-test`);
    this.ballot = this.form.appendChild(make("div", { className: "ballot" }));
    $(".next", this.form).dataset.startsWork = "";
    $(".next", this.form).onclick = attempt(() => this.#next().finally(() => showProgress()));
    onSubmit(this.form, attempt(() => this.#vote()));
  }

  async #next() {
    showProgress("Composing…");
    const kind = this.form.elements.kind?.value ?? null;
    const { pair, prompt } = await runJob(`${this.name}_pair`, newId(), { kind });
    const sounds = await Promise.all(SIDES.map((_, side) => call("pair_audio", { pair, side })));
    for (const audio of this.ballot.querySelectorAll("audio")) URL.revokeObjectURL(audio.src);
    const player = (sound, side) => {
      const src = URL.createObjectURL(new Blob([sound], { type: "audio/wav" }));
      return make("div", {}, make("b", {}, SIDES[side]), make("audio", { src, controls: true, ariaLabel: SIDES[side] }));
    };
    this.pair = pair;
    this.ballot.replaceChildren(
      ...(prompt ? [make("blockquote", {}, prompt)] : []),
      make("div", { className: "players" }, sounds.map(player)),
      ...Object.entries(TESTS[this.name]).map(question),
      make("button", { className: "vote" }, "Vote"),
      make("p", { className: "outcome", role: "status" }),
    );
  }

  async #vote() {
    const answers = {};
    for (const name of Object.keys(TESTS[this.name])) {
      const { value } = this.form.elements[name];
      if (value === "") throw new Refusal("Answer each question first.");
      answers[name] = value < SIDES.length ? Number(value) : null;
    }
    const result = await call(`${this.name}_vote`, { pair: this.pair, ...answers });
    for (const group of this.ballot.querySelectorAll("fieldset")) group.disabled = true;
    Object.assign($(".vote", this.form), { disabled: result.saved, textContent: result.saved ? "Vote" : "Save it now" });
    $(".outcome", this.form).textContent = outcome(result, answers);
  }
}

export function startListening(kinds) {
  $("#settings-test select").append(...kinds.map((kind) => new Option(kind)));
  for (const name of Object.keys(TESTS)) new Test(name);
}
