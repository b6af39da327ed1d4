// The visitor's takes, and the making of new ones. A request is stored before it is sent, so that
// after a reload the page rejoins it.

import { showProgress } from "./notices.js";
import { call, newId, runJob } from "./server.js";
import { discard, keep, note, storedTakes } from "./store.js";

const DOING = {
  compose: "Composing",
  follow_plan: "Composing",
  revise: "Revising",
  retype: "Redrawing",
  open: "Opening",
};

export class Takes {
  list = [];

  /** Returns the requests that were under way. */
  async load() {
    const stored = await storedTakes();
    this.list = stored.filter((take) => take.piece);
    return stored.filter((take) => !take.piece);
  }

  byId(id) {
    return this.list.find((take) => take.id === id);
  }

  async withView(take) {
    take.view ??= await call("view", { piece: take.piece });
    return take;
  }

  /** `wishes` are {action, args, words}, and for a change to a take its `parent` and `target`. */
  request(wishes) {
    return wishes.map((wish, place) => ({ ...wish, id: newId(), asked: Date.now() + place }));
  }

  /** Yields each take as it arrives, or a tunebook's {tunes}. A refusal drops the rest. */
  async *fulfil(requests) {
    const stopper = new AbortController();
    const stored = Promise.all(requests.map(keep));
    const waiting = [...requests];
    try {
      for (const request of requests) {
        const which = requests.length > 1 ? ` ${requests.indexOf(request) + 1} of ${requests.length}` : "";
        const result = await this.#run(request, DOING[request.action] + which, stopper);
        if (result.piece) waiting.shift();
        yield result.piece ? await this.#add(request, result) : result;
      }
    } finally {
      await stored;
      await Promise.all(waiting.map(discard));
      showProgress();
    }
  }

  #run({ id, action, args, parent }, doing, stopper) {
    const show = ({ running, bars }) => {
      const text = running ? `${doing}…${bars ? ` bar ${bars}` : ""}` : "Waiting for a turn…";
      showProgress(text, () => stopper.abort());
    };
    show({ running: true });
    const source = action === "revise" ? { piece: this.byId(parent)?.piece } : {};
    return runJob(action, id, { ...args, ...source }, show, stopper.signal);
  }

  async #add(request, result) {
    const parent = this.byId(request.parent);
    const composed = request.action !== "open" && request.action !== "retype";
    const take = {
      ...request,
      ...result,
      args: composed ? request.args : null,
      number: this.#nextNumber(),
      name: result.name ?? parent?.name,
      prompt: parent?.prompt ?? result.report.prompt,
      seed: result.report.seed ?? parent?.seed ?? null,
    };
    this.list.push(take);
    await keep(take);
    return take;
  }

  /** Never that of a deleted take or of another tab's, since downloads are named by it. */
  #nextNumber() {
    const next = 1 + Math.max(note("number") ?? 0, ...this.list.map(({ number }) => number));
    note("number", next);
    return next;
  }

  /** Its revisions stay, under its own parent. They can no longer be tried again. */
  async remove(take) {
    this.list = this.list.filter((each) => each !== take);
    for (const child of this.list.filter(({ parent }) => parent === take.id)) {
      await keep(Object.assign(child, { parent: take.parent, args: null }));
    }
    for (const draft of ["abc", "plan"]) note(`${draft}/${take.id}`, null);
    await discard(take);
  }
}
