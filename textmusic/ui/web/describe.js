// The top of the page: the prompt, its examples and settings, and opening a file.

import { $, button, disclosure, make, onSubmit } from "./dom.js";
import { Refusal, attempt } from "./notices.js";
import { fill, remembered } from "./store.js";

const EXAMPLES = {
  "A session tune": "A lively Irish jig in D major, with chords",
  "A whole song": "A moody synth pop song that builds to a big last chorus",
  "A game loop": "Boss fight, fast and dark, a 16 bar loop",
  "A slow air": "A slow Scottish air in E minor",
  "A groove": "Funk at 104 BPM with clean guitar, slap bass, brass and drums",
  "A piano piece": "Calm solo piano waltz",
};

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(new Refusal("That file could not be read."));
    reader.readAsDataURL(file);
  });
}

/** Resolves with the place of the chosen title, or with null. */
function chooseTune(titles) {
  const [dialog, search] = [$("#book"), $("#book input")];
  const buttons = titles.map((title, place) => button(title || "Untitled", () => dialog.close(`${place}`)));
  $(".tunes", dialog).replaceChildren(...buttons);
  search.value = dialog.returnValue = "";
  search.oninput = () => {
    for (const each of buttons) each.hidden = !each.textContent.toLowerCase().includes(search.value.toLowerCase());
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? Number(dialog.returnValue) : null);
  });
}

export class Describe {
  /** `work` takes a list of wishes, and resolves with the last result. */
  constructor(setup, work) {
    Object.assign(this, { setup, work });
    const form = $("#describe");
    $("#kind").append(...setup.kinds.map((kind) => new Option(kind, kind, false, kind === setup.kind)));
    this.fields = Object.entries(setup.settings).map(([name, schema]) => this.#setting(name, schema));
    for (const field of [$("#prompt"), $("#kind"), $("#count"), ...this.fields]) remembered(field);
    form.addEventListener("input", () => this.#showSettings());
    form.addEventListener("invalid", disclosure($("#show-settings")), true);
    this.#showSettings();

    onSubmit(form, attempt(() => this.#compose()));
    $("#prompt").onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      $(".primary", form).click();
    };
    for (const [title, prompt] of Object.entries(EXAMPLES)) {
      const pick = () => {
        fill($("#prompt"), prompt);
        $(".primary", form).click();
      };
      $("#examples").append(button([make("b", {}, title), make("span", {}, prompt)], pick));
    }
    this.#acceptFiles();
  }

  get settings() {
    if (!$("#describe").reportValidity()) throw new Refusal("One of the settings is out of its range.");
    const given = this.fields.filter((field) => field.value !== "");
    return Object.fromEntries(given.map((field) => [field.name, field.valueAsNumber]));
  }

  #setting(name, { title, anyOf: [{ type, minimum, maximum }] }) {
    const step = type === "integer" ? 1 : "any";
    const field = make("input", { id: `setting-${name}`, name, title, type: "number", min: minimum, max: maximum, step });
    $("#settings").append(make("label", {}, `${title} `, field));
    return field;
  }

  /** An empty field shows what the model will use. A full one is named even while it is hidden. */
  #showSettings() {
    const defaults = this.setup.defaults[$("#kind").value];
    for (const field of this.fields) {
      field.placeholder = field.name === "seed" ? "new" : (defaults?.[field.name] ?? "usual");
    }
    const given = this.fields.filter((field) => field.value).map((field) => `${field.title} ${field.value}`);
    $("#show-settings").textContent = given.length ? `Settings: ${given.join(", ")}` : "Settings";
  }

  #compose() {
    const { settings } = this;
    const prompt = $("#prompt").value;
    const wishes = Array.from({ length: Number($("#count").value) }, (_, place) => {
      const own = "seed" in settings ? { ...settings, seed: settings.seed + place } : settings;
      return { action: "compose", args: { prompt, kind: $("#kind").value, settings: own }, words: prompt };
    });
    return this.work(wishes);
  }

  #acceptFiles() {
    const open = attempt((file) => this.#open(file));
    $("#choose-file").onclick = () => $("#file").click();
    $("#file").onchange = ({ target }) => {
      if (target.files.length) open(target.files[0]);
      target.value = ""; // so that the same file can be chosen again
    };
    const hasFile = (event) => event.dataTransfer.types.includes("Files");
    document.addEventListener("dragover", (event) => hasFile(event) && event.preventDefault());
    document.addEventListener("drop", (event) => {
      if (!hasFile(event)) return;
      event.preventDefault();
      open(event.dataTransfer.files[0]);
    });
  }

  async #open(file) {
    const { uploadBytes } = this.setup;
    if (file.size > uploadBytes) throw new Refusal(`A file can have up to ${uploadBytes / 2 ** 20} MB.`);
    const args = { name: file.name, data: await base64(file) };
    const result = await this.work([{ action: "open", args, words: file.name }]);
    const place = result?.tunes ? await chooseTune(result.tunes) : null;
    if (place !== null) await this.work([{ action: "open", args: { ...args, place }, words: result.tunes[place] }]);
  }
}
