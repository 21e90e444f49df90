// Small things that every part of the page uses.

// None of them is like a status's green, amber or red.
const COLOURS = ["#5ab0ff", "#ff8ad4", "#5fe3e0", "#b9a0ff", "#e3ecf5", "#c9e86b", "#d9a98c"];

export const colourOf = (target) => COLOURS[target % COLOURS.length];
export const nameOf = (target) => target.label || `target ${target.number}`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const find = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);

// Strings among the children become text, never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// How much a turn of the wheel magnifies. Some browsers count it in lines.
export function magnification(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return 2 ** (-clamp(pixels, -200, 200) / 300);
}

// Follows the pointer that has just been pressed. `end` learns whether it was released, rather than
// cancelled by the browser or with Esc.
export function drag(pressed, move, end) {
  const over = new AbortController();
  const listen = (type, listener) => addEventListener(type, listener, { signal: over.signal, capture: true });
  const finish = (released) => {
    over.abort();
    end(released);
  };
  pressed.currentTarget.setPointerCapture(pressed.pointerId);
  listen("pointermove", move);
  listen("pointerup", () => finish(true));
  listen("pointercancel", () => finish(false));
  // No shortcut may change the frame or the target under the pointer.
  listen("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Escape") finish(false);
  });
}
