// Follows what the person can have seen of a dialog's card, so that no tap counts for one that they have not.
import { $ } from "./dom.js";

// A card must have been on screen, and still, for this long before a press begins.
const readingTime = 500;
// No event tells that an element has moved, so it is looked at this often, and at each press.
const lookEvery = 50;
// Edges fall between pixels.
const slack = 2;

const overlaps = (a, b) => a.height > 0 && a.bottom > b.top && a.top < b.bottom;
const isWithin = (a, b) => a.height > 0 && a.top >= b.top - slack && a.bottom <= b.bottom + slack;

export class Reading {
  hasSeenStart = false;
  hasSeenEnd = false;
  /** Whether the body can be scrolled on to its end. */
  hasMore = false;
  #stillSince = Infinity;
  #place = "";
  #pressedAt = 0;
  #timer;

  /**
   * @param {{card: HTMLElement, start: HTMLElement, body: HTMLElement, end: HTMLElement, controls: HTMLElement}} parts The end lies in the body, which scrolls
   * @param {() => void} onLook
   */
  constructor(parts, onLook) {
    this.parts = parts;
    this.onLook = onLook;
    this.#timer = setInterval(() => this.#look(), lookEvery);
    document.addEventListener("visibilitychange", this.#restart);
    parts.card.addEventListener("pointerdown", (event) => this.#notePress(event));
    parts.card.addEventListener("keydown", (event) => {
      if (!event.repeat) this.#notePress(event);
      else if (event.key === "Enter") event.preventDefault(); // a key that is held down must not wait out the time
    }, { capture: true });
  }

  stop() {
    clearInterval(this.#timer);
    document.removeEventListener("visibilitychange", this.#restart);
  }

  #restart = () => (this.#place = "");

  #notePress({ timeStamp }) {
    this.#look();
    this.#pressedAt = timeStamp;
  }

  #look() {
    const { card, start, body, end, controls } = Object.fromEntries(Object.entries(this.parts).map(([name, part]) => [name, part.getBoundingClientRect()]));
    const screen = $("jobs").getBoundingClientRect();
    const isOnScreen = !document.hidden && overlaps(card, screen);
    this.hasSeenStart ||= isOnScreen && isWithin(start, screen);
    this.hasMore = !isWithin(end, body);
    this.hasSeenEnd ||= isOnScreen && !this.hasMore && isWithin(end, screen);
    const place = JSON.stringify([isOnScreen, this.hasSeenStart, this.hasSeenEnd, card, end, controls, visualViewport.pageTop, visualViewport.scale]);
    if (place !== this.#place) this.#stillSince = isOnScreen ? performance.now() : Infinity;
    this.#place = place;
    this.onLook();
  }

  /** Says what keeps a press that began at a time from counting, or is "". */
  obstacle(decision, at = performance.now()) {
    if (!this.hasSeenStart) return "scroll up to the dialog's start first";
    if (decision === "allow" && !this.hasSeenEnd) return "read the dialog to its end first";
    return at - this.#stillSince < readingTime ? "the dialog has only just appeared or moved. Look at it, and press again" : "";
  }

  /** Is obstacle for the press that has just ended. A screen reader's has no beginning. */
  judgePress(decision) {
    const at = this.#pressedAt || performance.now();
    this.#pressedAt = 0;
    this.#look();
    return this.obstacle(decision, at);
  }
}
