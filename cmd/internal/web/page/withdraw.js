// The button that ends a request, whoever made it.
import { button } from "./dom.js";
import { act, tellBriefly } from "./outcome.js";

// A withdrawal cannot be undone, so it takes a second press within this time.
const confirmWithin = 4000;

/** @param {{id: string, from: string, owed_by?: string[]}} request */
export function withdrawal({ id, owed_by: owedBy = [] }) {
  const isQuestion = String(owedBy) === "human";
  const label = isQuestion ? "Dismiss" : "Withdraw";
  const element = button(".withdraw", { name: "withdraw " + id, title: "It needs no answer any more" }, label);
  element.onclick = async () => {
    const isConfirmed = element.textContent !== label;
    element.textContent = isConfirmed ? label : `Yes, ${label.toLowerCase()}`;
    element.classList.toggle("sure", !isConfirmed);
    if (!isConfirmed) return void setTimeout(() => Object.assign(element, { textContent: label, className: "withdraw" }), confirmWithin);
    const worked = await act("withdraw", { id });
    if (worked) tellBriefly(isQuestion ? "Dismissed." : "Withdrawn.");
  };
  return element;
}
