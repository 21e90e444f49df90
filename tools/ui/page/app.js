// Joins the page's parts. The server holds the keys, their history and all results; this holds only
// what the user is looking at.

import { colourOf, counted, find, nameOf, sleep } from "./common.js";
import { prepareExport, showExport } from "./export.js";
import { Player } from "./player.js";
import * as server from "./server.js";
import { bind } from "./shortcuts.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const POLL_MS = { busy: 120, idle: 600 };
const SKIP = 10;

const input = await server.input();
let state = await server.state();
let boxes = null; // Of the frame on the screen.
let selected = state.targets[0]?.number ?? null;
let drawing = null; // "new" or "again", while the next drag draws wherever it starts.
let visitedDoubt = null; // The frame on which a zoomed view goes to the box.
let changes = Promise.resolve();
let unsaved = 0;
let noticeTimer;

const targetNumbered = (number) => state.targets.find((target) => target.number === number);
const keyAt = (target, frame) => target?.keys.find((key) => key.frame === frame);
const resultOf = (number, among = boxes) => among?.results.find((result) => result.target === number);
const drawnTarget = () => (drawing === "new" ? null : selected);
const button = (command) => find(`[data-command=${command}]`);

const player = new Player(input, {
  show(picture, itsBoxes) {
    stage.showPicture(picture);
    boxes = itsBoxes;
    const box = resultOf(selected)?.box;
    if (box && (player.playing || boxes.frame === visitedDoubt)) stage.reveal(box);
    render();
    refreshBoxes().catch(complain);
  },
  changed: render,
  failed: complain,
  awaits: (next) => next.results.some(({ target, box }) => target === selected && !box),
});

const stage = new Stage(input, {
  grab(target) {
    selected = target ?? selected;
    player.play(false);
    return player.exact;
  },
  async drawn(box) {
    const [target, frame] = [drawnTarget(), player.frame];
    drawing = null;
    const made = await change(() => server.post("edit", { target, put: [{ frame, box }] }));
    if (!made || target !== null) return;
    select(made.target, { keepDrawing: true });
    if (find("#follow input").checked && player.frame === frame && !drawing) player.play(true);
  },
});

const timeline = new Timeline(input, {
  seek: (frame, options) => player.seek(frame, options),
  select,
  rename: (target, label) => change(() => server.post("edit", { target, label })),
  remove,
});

// Showing

function notify(text, { error = false } = {}) {
  const notice = Object.assign(find("#notice"), { textContent: text, className: error ? "error" : "", hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), error ? 8000 : 3000);
}

function complain(error) {
  notify(error.message, { error: true });
}

function clock(frame) {
  const hundredths = Math.floor((100 * frame) / input.rate);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

function hint() {
  const target = targetNumbered(drawnTarget());
  const result = resultOf(target?.number);
  if (result && !result.box) return `The tracking of ${nameOf(target)} has not reached this frame yet`;
  if (player.playing || player.shown === null) return "";
  if (!target) return `Drag a box around ${state.targets.length ? "the new target" : "the thing to follow"}`;
  if (["uncertain", "lost"].includes(result?.status)) return "Drag a better box, or press K if this one is right, or O if the target is gone";
  return `Drag a box to ${result ? "correct" : "place"} ${nameOf(target)}, or press N for a new target`;
}

function marks() {
  return (boxes?.results ?? []).flatMap(({ target: number, box, status, score }) => {
    const target = targetNumbered(number);
    if (!box || !target) return [];
    const measure = { tracked: score.toFixed(2), pending: "tracking…" }[status] ?? `${status} ${score.toFixed(2)}`;
    const caption = keyAt(target, boxes.frame) ? "key" : measure;
    return { target: number, box, status, caption, name: nameOf(target), selected: number === drawnTarget() };
  });
}

function render() {
  const { frame } = player;
  const target = targetNumbered(selected);
  const key = keyAt(target, frame);
  stage.showMarks(marks());
  timeline.showFrame(frame);
  timeline.showSelection(drawnTarget());
  find("#stage").ariaBusy = !player.exact;
  find("#stage").classList.toggle("rough", player.shown === null);
  find("#stage").classList.toggle("drawing", drawing !== null);
  find("#sketch").style.setProperty("--colour", drawnTarget() === null ? "#fff" : colourOf(selected));
  find("#hint").textContent = hint();
  if (document.activeElement !== find("#frame")) find("#frame").value = frame;
  find("#clock").textContent = `/ ${input.frames - 1} · ${clock(frame)}`;
  find("#saved").textContent = unsaved ? "Saving…" : `${state.targets.length ? "Saved in" : "Keys will be saved in"} ${input.keyFile.split("/").pop()}`;
  find("use", button("play")).setAttribute("href", player.playing ? "#i-pause" : "#i-play");
  Object.assign(button("key"), { disabled: !target, ariaPressed: key?.gone === false });
  Object.assign(button("gone"), { disabled: !target, ariaPressed: key?.gone === true });
  button("add").ariaPressed = drawing === "new";
}

function showState() {
  const sum = (count) => state.targets.reduce((total, target) => total + count(target), 0);
  const made = `${counted(state.targets.length, "target")} · ${counted(sum(({ keys }) => keys.length), "key")}`;
  find("#work").textContent = state.framesLeft ? `${made} · tracking, ${counted(state.framesLeft, "frame")} to go` : made;
  Object.assign(find("#fault"), { textContent: state.error ?? "", hidden: !state.error });
  find("#doubts").textContent = sum(({ doubts }) => doubts.length) || "";
  button("undo").disabled = !state.canUndo;
  button("redo").disabled = !state.canRedo;
  button("export").disabled = state.targets.length === 0;
  if (!targetNumbered(selected)) selected = state.targets.at(-1)?.number ?? null;
  timeline.showTargets(state.targets);
  showExport(state.export);
  render();
}

// Keeping up with the server

async function refreshBoxes() {
  if (!boxes || boxes.version >= state.version || player.playing) return;
  const fresh = await server.boxes(boxes.frame);
  if (fresh.frame !== boxes?.frame || fresh.version < boxes.version) return;
  boxes = fresh;
  render();
}

async function refresh() {
  const fresh = await server.state(state.version);
  if (fresh && fresh.version > state.version) {
    state = fresh;
    showState();
  }
  await refreshBoxes();
}

async function poll() {
  for (;;) {
    await sleep(state.framesLeft || find("#start").disabled ? POLL_MS.busy : POLL_MS.idle);
    if (!document.hidden) await refresh().catch(complain);
  }
}

// Changes go one at a time, and each sees what those before it did. Gives the server's answer.
function change(send) {
  ++unsaved;
  render();
  changes = changes.then(async () => {
    const answer = await Promise.resolve().then(send).catch(complain);
    await refresh().catch(complain);
    --unsaved;
    showState();
    return answer;
  });
  return changes;
}

// Commands

function select(number, { keepDrawing = false } = {}) {
  selected = number;
  if (!keepDrawing) drawing = null;
  render();
}

function draw(kind) {
  drawing = kind;
  player.play(false);
}

// `editFor` gets the selected target and the frame, and gives an edit or the reason for none.
function editHere(editFor) {
  const [number, frame] = [selected, player.frame];
  player.play(false);
  return change(async () => {
    const target = targetNumbered(number);
    const edit = target ? await editFor(target, frame) : "Draw a target first";
    return typeof edit === "string" ? notify(edit) : server.post("edit", { target: number, ...edit });
  });
}

async function toggleKey(target, frame) {
  if (keyAt(target, frame)) return { erase: [frame] };
  const box = resultOf(target.number, await server.boxes(frame))?.box;
  return box ? { put: [{ frame, box }] } : `There is no box of ${nameOf(target)} here: draw one`;
}

function toggleGone(target, frame) {
  if (keyAt(target, frame)?.gone) return { erase: [frame] };
  const before = target.keys.findLast((key) => key.frame < frame);
  return before && !before.gone ? { put: [{ frame, box: null }] } : `Only a frame after a box of ${nameOf(target)} can be marked as gone`;
}

async function remove(number) {
  const target = targetNumbered(number);
  if (!target) return;
  const erase = target.keys.map(({ frame }) => frame);
  if (await change(() => server.post("edit", { target: number, erase }))) notify(`Deleted ${nameOf(target)}. Ctrl+Z brings it back`);
}

async function travel(direction) {
  const changed = await change(() => server.post(direction));
  if (!changed) return;
  if (targetNumbered(changed.target)) select(changed.target);
  if (changed.frame !== null) player.seek(changed.frame);
}

// Of places in order, the first after the frame, or with `way` -1 the last before it.
function beyond(places, way) {
  return places.filter(({ frame }) => way * (frame - player.frame) > 0).at(way > 0 ? 0 : -1);
}

function goToKey(way) {
  const key = beyond(targetNumbered(selected)?.keys ?? [], way);
  if (key) player.seek(key.frame);
}

// Through all targets' doubts, and round again from the other end.
function goToDoubt(way) {
  const doubts = state.targets.flatMap(({ number, doubts }) => doubts.map((frame) => ({ number, frame })));
  doubts.sort((a, b) => a.frame - b.frame || a.number - b.number);
  const here = doubts.findIndex(({ number, frame }) => number === selected && frame === player.frame);
  const doubt = here >= 0 ? doubts.at((here + way) % doubts.length) : (beyond(doubts, way) ?? doubts.at(way > 0 ? 0 : -1));
  if (!doubt) return notify(state.framesLeft ? "No doubtful frames so far" : "No doubtful frames");
  select(doubt.number);
  visitedDoubt = doubt.frame;
  player.seek(doubt.frame);
}

function goToTarget(way) {
  const { targets } = state;
  if (targets.length) select(targets.at((targets.indexOf(targetNumbered(selected)) + way) % targets.length).number);
}

function togglePlay() {
  if (player.frame === input.frames - 1) player.seek(0);
  player.play(!player.playing);
}

const step = (frames) => () => player.seek(player.frame + frames);

bind({
  play: togglePlay,
  next: step(1),
  previous: step(-1),
  skip: step(SKIP),
  skipBack: step(-SKIP),
  start: step(-input.frames),
  end: step(input.frames),
  typeFrame: () => find("#frame").select(),
  nextKey: () => goToKey(1),
  previousKey: () => goToKey(-1),
  nextDoubt: () => goToDoubt(1),
  previousDoubt: () => goToDoubt(-1),
  add: () => draw("new"),
  redraw: () => draw("again"),
  cancel: () => draw(null),
  key: () => editHere(toggleKey),
  gone: () => editHere(toggleGone),
  nextTarget: () => goToTarget(1),
  previousTarget: () => goToTarget(-1),
  rename: () => selected !== null && timeline.editName(selected),
  remove: () => remove(drawnTarget()),
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  save: () => notify(`Each change is saved at once, in ${input.keyFile}`),
  zoomIn: () => stage.zoom(Math.SQRT2),
  zoomOut: () => stage.zoom(Math.SQRT1_2),
  fit: () => stage.fit(),
  help: () => find("#help").showModal(),
  export: () => find("#export").showModal(),
});

prepareExport(input.formats, (format) => change(() => server.post("export", { format })));
find("#frame").addEventListener("change", ({ target }) => player.seek(target.value === "" ? player.frame : target.valueAsNumber));
find("#frame").addEventListener("blur", render);

// A reload comes back to the same frame.
addEventListener("pagehide", () => sessionStorage.setItem(input.keyFile, player.frame));
// Only a change that waits behind another could be lost with the tab.
addEventListener("beforeunload", (event) => unsaved > 1 && event.preventDefault());

document.title = `${input.name} – faftrack`;
find("#name").textContent = input.name;
find("#saved").title = input.keyFile;
find("#facts").textContent = `${input.width} × ${input.height} · ${counted(input.frames, "frame")}`;
showState();
player.seek(Number(sessionStorage.getItem(input.keyFile)));
poll();
