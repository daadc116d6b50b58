// The button that ends a request, whoever made it.
import { button } from "./dom.js";
import { act, tellBriefly } from "./outcome.js";

// A withdrawal cannot be undone, so it takes a second press within this time.
const confirmWithin = 6000;

// The ids that have had their first press. A card may be drawn anew before the second.
const pressed = new Set();

/** @param {{id: string, owed_by?: string[]}} request */
export function withdrawal({ id, owed_by: owedBy = [] }) {
  const isQuestion = String(owedBy) === "human";
  const label = isQuestion ? "Dismiss" : "Withdraw";
  const element = button(".withdraw", { name: "withdraw " + id, title: "It needs no answer any more" });
  const show = () => {
    element.textContent = pressed.has(id) ? `Yes, ${label.toLowerCase()}` : label;
    element.classList.toggle("sure", pressed.has(id));
    if (pressed.has(id)) setTimeout(forget, confirmWithin);
  };
  const forget = () => {
    pressed.delete(id);
    show();
  };
  element.onclick = async () => {
    if (!element.matches(".sure")) {
      pressed.add(id);
      return show();
    }
    forget();
    const worked = await act("withdraw", { id });
    if (worked) tellBriefly(isQuestion ? "Dismissed." : "Withdrawn.");
  };
  show();
  return element;
}
