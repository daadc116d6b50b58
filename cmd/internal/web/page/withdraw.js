// The button that ends a request, whoever made it.
import { confirmButton } from "./confirm.js";
import { act, tellBriefly } from "./outcome.js";

/** @param {{id: string, owed_by?: string[]}} request */
export function withdrawal({ id, owed_by: owedBy = [] }) {
  const isQuestion = String(owedBy) === "human";
  return confirmButton(isQuestion ? "Dismiss" : "Withdraw", { name: "withdraw " + id, title: "It needs no answer any more" }, async () => {
    const worked = await act("withdraw", { id });
    if (worked) tellBriefly(isQuestion ? "Dismissed." : "Withdrawn.");
  });
}
