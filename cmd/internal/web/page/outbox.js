// Sends drafts, in their order. One that is sent leaves the form at once, and stays in storage until the server has it.
import { call, explain } from "./api.js";
import { drop, newKey, store, storedDraft } from "./drafts.js";

/** The ids of the drafts that this tab is waiting to hear of. */
export const underWay = new Set();
let queue = Promise.resolve();

/**
 * @typedef {object} Outcome It has one of the first three, or none if it is not known whether the draft was stored
 * @property {object} [receipt]
 * @property {{name: string, meant?: string}[]} [strangers] The names or the project that the person should confirm
 * @property {string} [refusal]
 */

/**
 * Sends a draft, or repeats its sending under the same key, by which the server stores it only once.
 * @param {import("./drafts.js").Draft} draft
 * @param {boolean} create The person has confirmed its strangers
 * @returns {Promise<Outcome>}
 */
export function post(draft, create) {
  const isRepeat = Boolean(draft.sent);
  const sent = { ...draft, sent: draft.sent ?? { key: newKey(), create }, problem: "" };
  store(sent);
  underWay.add(sent.id);
  queue = queue.then(() => deliver(sent, isRepeat)).finally(() => underWay.delete(sent.id));
  return queue;
}

async function deliver(draft, repeat) {
  const { ping, to, parent, text, request, quiet, tag, project, sent } = draft;
  const fields = ping ? { tag, project } : { to, reply_to: parent?.id, quiet, expect_reply: request };
  // Another tab may have heard of it first.
  const note = (changes) => storedDraft(draft.id)?.sent?.key === sent.key && store({ ...draft, ...changes });
  try {
    const { strangers, ...receipt } = await call(ping ? "ping" : "send", { ...fields, ...sent, text, repeat });
    if (strangers) note({ sent: null });
    else drop(draft);
    return strangers ? { strangers } : { receipt };
  } catch (error) {
    // Any other status may be a proxy's, or come after the message was stored, as when a pairing ends meanwhile.
    const isRefused = error.status === 400 || error.status === 413;
    note({ sent: isRefused ? null : sent, problem: explain(error) });
    return isRefused ? { refusal: explain(error) } : {};
  }
}
