// Binds the commands to their keys and buttons, and lists them in the help.

import { element, find } from "./common.js";

// Where CVAT has the command, the first key is CVAT's.
const SHORTCUTS = {
  play: ["Play or pause", "Space"],
  next: ["Next frame", "F", "→"],
  previous: ["Previous frame", "D", "←"],
  skip: ["Ten frames on", "V"],
  skipBack: ["Ten frames back", "C"],
  start: ["First frame", "Home"],
  end: ["Last frame", "End"],
  typeFrame: ["Type a frame's number", "`"],
  nextKey: ["Next key", "R"],
  previousKey: ["Previous key", "E"],
  nextDoubt: ["Next doubtful frame", "J"],
  previousDoubt: ["Previous doubtful frame", "Shift+J"],
  add: ["New target", "N"],
  redraw: ["Draw the target's box again", "Shift+N"],
  cancel: ["Stop drawing", "Escape"],
  key: ["Make or remove a key", "K"],
  gone: ["Mark the target as gone from here", "O"],
  nextTarget: ["Next target", "↓"],
  previousTarget: ["Previous target", "↑"],
  rename: ["Name the target", "F2"],
  remove: ["Delete the target", "Delete"],
  undo: ["Undo", "Ctrl+Z"],
  redo: ["Redo", "Ctrl+Shift+Z", "Ctrl+Y"],
  save: ["Show where the keys are saved", "Ctrl+S"],
  zoomIn: ["Zoom in", "+", "="],
  zoomOut: ["Zoom out", "-"],
  fit: ["Fit the picture", "0"],
  help: ["Shortcuts", "F1", "?"],
};
const KEY_NAMES = { " ": "Space", ArrowRight: "→", ArrowLeft: "←", ArrowDown: "↓", ArrowUp: "↑" };
const REPEATING = new Set(["next", "previous", "skip", "skipBack", "zoomIn", "zoomOut"]);

function chordOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  // On a keyboard without Latin letters, a key goes by its place.
  const name = /^[^ -~]$/u.test(key) && code.startsWith("Key") ? code.slice(3) : (KEY_NAMES[key] ?? key);
  const letter = /^[a-z]$/i.test(name);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && letter ? "Shift+" : ""}${letter ? name.toUpperCase() : name}`;
}

function press(event, commands) {
  if (find("dialog[open]") || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox])")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const chord = chordOf(event);
  const name = Object.keys(SHORTCUTS).find((name) => SHORTCUTS[name].includes(chord, 1));
  if (!name || (chord === "Space" && event.target.matches("button, input"))) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.has(name)) commands[name]();
}

export function bind(commands) {
  addEventListener("keydown", (event) => press(event, commands));
  // What the pointer has clicked gives up the focus, so that Space goes on meaning "play".
  addEventListener("click", ({ target, detail }) => detail > 0 && target.closest("button")?.blur(), { capture: true });
  find("#follow input").addEventListener("change", ({ target }) => target.blur());
  for (const button of document.querySelectorAll("[data-command]")) {
    const [meaning, key] = SHORTCUTS[button.dataset.command] ?? [];
    if (key) button.title = `${meaning} (${key})`;
    button.addEventListener("click", () => commands[button.dataset.command]());
  }
  for (const [meaning, ...keys] of Object.values(SHORTCUTS)) {
    const caps = keys.map((key) => element("kbd", {}, key));
    find("#help dl").append(element("div", {}, element("dt", {}, meaning), element("dd", {}, ...caps)));
  }
}
