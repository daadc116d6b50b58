// A button for what cannot be undone, and so takes a second press.
import { button } from "./dom.js";

const confirmWithin = 6000;

// The names of the buttons that have had their first press. A card may be drawn anew before the second.
const pressed = new Set();

/**
 * @param {string} label
 * @param {{name: string, title: string}} properties The name says what it acts on
 * @param {() => void} action
 */
export function confirmButton(label, properties, action) {
  const { name } = properties;
  const element = button(".confirm", properties);
  const show = () => {
    element.textContent = pressed.has(name) ? `Yes, ${label.toLowerCase()}` : label;
    element.classList.toggle("sure", pressed.has(name));
    if (pressed.has(name)) setTimeout(forget, confirmWithin);
  };
  const forget = () => {
    pressed.delete(name);
    show();
  };
  element.onclick = () => {
    if (!element.matches(".sure")) {
      pressed.add(name);
      return show();
    }
    forget();
    action();
  };
  show();
  return element;
}
