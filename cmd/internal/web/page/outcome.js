// The line above the form, which says how the person's last step went.
import { call, explain } from "./api.js";
import { $, fill, h } from "./dom.js";

// What is said of a recipient is soon no longer so.
const newsLasts = 10_000;
const meanings = {
  will_wake: "is being woken",
  next_call: "sees it when it next looks",
  held: "gets it when its bell is resumed",
  offline: "is offline, so it waits",
  never_joined: "has never joined, so it waits",
};

let clearing;

/** Shows something until the person's next step. */
export function tell(...parts) {
  clearTimeout(clearing);
  fill($("outcome"), ...parts);
}

export function tellBriefly(...parts) {
  tell(...parts);
  clearing = setTimeout(tell, newsLasts);
}

export const tellFailure = (text) => tellBriefly(h("span.failure", {}, text));
export const tellError = (error) => tellFailure(explain(error));

export function tellReceipt({ recipients, closed, left_open: leftOpen }) {
  const line = ({ name, status, why, error }) => h(error ? "li.failure" : "li", {},
    h("b", {}, name), " ", error ? "did not get it: " + error : (meanings[status] ?? "has it") + ".", why && " " + why);
  const list = h("ul.statuses", { ariaLabel: "Sent" }, recipients.map(line),
    closed && h("li", {}, "That answered the request."),
    leftOpen && h("li", {}, "This was no reply, so its question to you is still open."));
  if (recipients.some(({ error }) => error)) tell(list);
  else tellBriefly(list);
}

/** Makes a call whose result shows through the feed. It reports whether that worked, and says why not. */
export async function act(name, input) {
  try {
    await call(name, input);
    return true;
  } catch (error) {
    tellError(error);
    return false;
  }
}
