// Building the page. Text only ever goes in as text nodes, so nothing of a user's is read as markup.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** An element. `props` are its properties; a name with a hyphen is an attribute. */
export function make(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children.flat().filter(Boolean));
  for (const [name, value] of Object.entries(props)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else element[name] = value;
  }
  return element;
}

export const button = (text, onclick, props = {}) =>
  make("button", { type: "button", onclick, ...props }, text);

export const percent = (share) => `${100 * share}%`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
}

const panelOf = (control) => document.getElementById(control.getAttribute("aria-controls"));

/** A button that shows and hides the element that it controls. Returns a way to open it. */
export function disclosure(control) {
  const show = (open) => {
    panelOf(control).hidden = !open;
    control.ariaExpanded = open;
  };
  control.onclick = () => show(panelOf(control).hidden);
  return () => show(true);
}

export class Tabs {
  constructor(list, onOpen) {
    this.tabs = $$("[role=tab]", list);
    this.onOpen = onOpen;
    for (const tab of this.tabs) tab.onclick = () => this.open(panelOf(tab).id);
  }

  open(id) {
    this.current = id;
    for (const tab of this.tabs) {
      panelOf(tab).hidden = panelOf(tab).id !== id;
      tab.ariaSelected = panelOf(tab).id === id;
    }
    this.onOpen(id);
  }

  /** Show only these tabs. The first opens, unless the open one is among them and is to `stay`. */
  offer(ids, stay) {
    for (const tab of this.tabs) tab.hidden = !ids.includes(panelOf(tab).id);
    this.open(stay && ids.includes(this.current) ? this.current : ids[0]);
  }
}

/** Tell a click from a drag. `locate` turns a pointer's event into a place in the music. */
export function pointing(surface, { locate, click, drag }) {
  const LEAST_DRAG = 6;
  let down = null;
  surface.addEventListener("pointerdown", (event) => {
    const place = event.button === 0 && locate(event);
    down = place ? { place, x: event.clientX, y: event.clientY, dragging: false } : null;
    if (down) surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!down) return;
    down.dragging ||= Math.hypot(event.clientX - down.x, event.clientY - down.y) > LEAST_DRAG;
    if (down.dragging) drag(down.place, locate(event));
  });
  surface.addEventListener("pointerup", () => {
    if (down && !down.dragging) click(down.place);
    down = null;
  });
  surface.addEventListener("pointercancel", () => (down = null));
}
