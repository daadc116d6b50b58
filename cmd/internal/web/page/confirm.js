// A button for what cannot be undone, and so takes a second press.
import { button } from "./dom.js";

// A press that comes sooner is the second half of a double tap.
const confirmAfter = 500;
const confirmWithin = 6000;

/** @type {Map<string, number>} When buttons had their first press, by name. A card may be drawn anew before the second. */
const pressed = new Map();

/**
 * @param {string} label
 * @param {{name: string, title: string}} properties The name says what it acts on
 * @param {() => void} action
 */
export function confirmButton(label, properties, action) {
  const { name } = properties;
  const element = button(".confirm", properties);
  let timer;
  const show = () => {
    const waited = performance.now() - pressed.get(name);
    const isAsking = waited < confirmWithin;
    const isEarly = waited < confirmAfter;
    element.textContent = isAsking ? `Yes, ${label.toLowerCase()}` : label;
    element.classList.toggle("sure", isAsking);
    element.ariaDisabled = String(isEarly);
    clearTimeout(timer);
    if (isAsking) timer = setTimeout(show, (isEarly ? confirmAfter : confirmWithin) - waited);
  };
  element.onclick = ({ timeStamp }) => {
    if (!element.matches(".sure")) {
      pressed.set(name, performance.now());
    } else if (timeStamp - pressed.get(name) >= confirmAfter) {
      pressed.delete(name);
      action();
    }
    show();
  };
  element.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  show();
  return element;
}
