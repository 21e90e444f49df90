// Which frame is wanted, and fetching it. Requests never queue up: the latest wish wins.

import { clamp, sleep } from "./common.js";
import * as server from "./server.js";

const NEAR = 12; // Frames that are decoded sooner than a glimpse would help.
const REST_MS = 120; // Of a scrubbing pointer, before the exact frame is worth its time.

export class Player {
  frame = 0;
  shown = null; // The frame on the screen, or null while that is a glimpse.
  playing = false;
  #input;
  #page;
  #loading = false;
  #glimpsing = false;
  #restsAt = 0;
  #due = 0;

  // `page` has show(picture, boxes), changed(), failed(error), and awaits(boxes), which holds
  // playback until the tracker has caught up.
  constructor(input, page) {
    this.#input = input;
    this.#page = page;
  }

  get exact() {
    return this.shown === this.frame;
  }

  seek(frame, { scrubbing = false } = {}) {
    this.playing = false;
    this.frame = clamp(Math.round(frame), 0, this.#input.frames - 1);
    const far = this.#input.glimpses && !this.#isNear(this.shown);
    this.#restsAt = far && scrubbing ? performance.now() + REST_MS : 0;
    if (far) this.#glimpse();
    this.#load();
    this.#page.changed();
  }

  play(playing) {
    this.playing = playing;
    this.#due = performance.now();
    this.#load();
    this.#page.changed();
  }

  #isNear(frame) {
    return frame !== null && Math.abs(frame - this.frame) <= NEAR;
  }

  async #glimpse() {
    if (this.#glimpsing) return;
    this.#glimpsing = true;
    for (let frame = null; frame !== this.frame && !this.#isNear(this.shown); ) {
      frame = this.frame;
      // The exact frame's request reports any fault.
      const picture = await server.picture("glimpse", frame).catch(() => null);
      if (picture && !this.#isNear(this.shown)) this.#show(null, picture, null);
      picture?.close();
    }
    this.#glimpsing = false;
  }

  async #load() {
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (!this.exact || this.playing) await (this.exact ? this.#advance() : this.#catchUp());
    } catch (error) {
      this.playing = false;
      this.#page.failed(error);
    }
    this.#loading = false;
    this.#page.changed();
  }

  #fetch(frame) {
    return Promise.all([server.picture("picture", frame), server.boxes(frame)]);
  }

  async #catchUp() {
    if (performance.now() < this.#restsAt) return sleep(10);
    const frame = this.frame;
    const [picture, boxes] = await this.#fetch(frame);
    if (!picture) return;
    if (this.#isNear(frame) || !this.#input.glimpses) this.#show(frame, picture, boxes);
    picture.close();
  }

  // A slow machine plays slowly, and skips no frame.
  async #advance() {
    const frame = this.frame + 1;
    if (frame === this.#input.frames) return this.play(false);
    const wanted = () => this.playing && this.frame + 1 === frame;
    let [picture, boxes] = await this.#fetch(frame);
    if (!picture) return;
    while (wanted() && this.#page.awaits(boxes)) {
      await sleep(40);
      boxes = await server.boxes(frame);
    }
    this.#due = Math.max(this.#due + 1000 / this.#input.rate, performance.now());
    while (wanted() && performance.now() < this.#due) await sleep(Math.min(this.#due - performance.now(), 40));
    if (wanted()) this.#show((this.frame = frame), picture, boxes);
    picture.close();
  }

  #show(frame, picture, boxes) {
    this.shown = frame;
    this.#page.show(picture, boxes);
  }
}
