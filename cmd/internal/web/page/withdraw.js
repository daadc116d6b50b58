// The button that ends a request, whoever made it.
import { confirmButton } from "./confirm.js";
import { act, tellBriefly } from "./outcome.js";

/** @param {{id: string, owed_by?: string[]}} request */
export function withdrawal({ id, owed_by: owedBy = [] }) {
  const isQuestion = String(owedBy) === "human";
  // A request ends for all its recipients at once, also from the card of one.
  const label = isQuestion ? "Dismiss" : owedBy.length > 1 ? "Withdraw from all " + owedBy.length : "Withdraw";
  return confirmButton(label, { name: "withdraw " + id, title: "It needs no answer any more" }, async () => {
    const worked = await act("withdraw", { id });
    if (worked) tellBriefly(isQuestion ? "Dismissed." : "Withdrawn.");
  });
}
