// "Needs you": the questions to the person, the agents that are blocked or limited, the stalls, and the rest of the person's unread mail.
// It stands beside the messages, and the Jobs screen draws the same cards.
import { replyTo } from "./compose.js";
import { $, age, button, clockTime, h, hasPointer, refill, tint } from "./dom.js";
import { excerpt } from "./markdown.js";
import { act } from "./outcome.js";
import { colours } from "./roster.js";
import { showAmongJobs, showThread } from "./view.js";
import { withdrawal } from "./withdraw.js";

/**
 * @typedef {import("./entry.js").Item} Item
 * @typedef {import("./roster.js").Agent} Agent
 * @typedef {{id: string, asker: string, since: string, text: string}} Stall
 * @typedef {{calling: boolean}} Need It is calling if it is worth an alert
 *
 * @typedef {object} Overview See overview.go
 * @property {Agent[]} agents
 * @property {number} gone How many more are folded away
 * @property {Record<string, boolean>} projects
 * @property {(Item & Need)[]} mail
 * @property {(Agent & Need)[]} held_up Those that are blocked, and then those that are limited
 * @property {(Stall & Need)[]} stalls
 */

const maxListed = 50;
// The most ids that the server takes in one call.
const maxAcked = 1000;

let drawn;

const isUnread = (item) => item.unread_by?.includes("human");
export const isQuestion = (item) => item.owed_by?.includes("human");

// countCalls counts as tmux's status line does. Quiet mail and a dialog that has just opened are only listed.
export const countCalls = ({ mail, held_up: heldUp, stalls }) => [...mail, ...heldUp, ...stalls].filter(({ calling }) => calling).length;

/** Stands for what cards show of some values, so that they are not drawn anew under a finger at each heartbeat. */
export const stateOf = (...values) => JSON.stringify([values, Math.floor(Date.now() / 60_000)], (key, value) => (key === "last_seen" ? "" : value));

/** @param {Overview} overview */
export function showNeeds(overview, view) {
  const count = countCalls(overview);
  const { mail = [], held_up: heldUp = [], stalls = [] } = view.screen === "jobs" ? {} : overview;
  const state = stateOf(count, mail, heldUp, stalls);
  if (state === drawn) return;
  drawn = state;

  const isEmpty = mail.length + heldUp.length + stalls.length === 0;
  const questions = mail.filter(isQuestion).slice(0, maxListed);
  const others = mail.filter((item) => !isQuestion(item)).slice(0, maxListed);
  const unlisted = mail.length - questions.length - others.length;
  $("needs").dataset.count = count;
  $("needs").toggleAttribute("data-empty", isEmpty);
  $("need-count").textContent = count || (isEmpty ? "nothing" : "nothing urgent");
  $("job-count").textContent = count || "";
  const card = (item) => mailCard(item);
  refill($("need-list"), questions.map(card), heldUp.map(agentCard), stalls.map(stallCard), others.map(card), unlisted > 0 && h("li.nobody", {}, `and ${unlisted} more`));
  offerMarkAll($("mark-all"), mail);
}

export function offerMarkAll(element, mail) {
  const unread = mail.filter(isUnread).map(({ id }) => id);
  element.hidden = unread.length < 2;
  element.onclick = () => act("ack", { ids: unread.slice(0, maxAcked) });
}

/** Opens a message's thread, with the form ready to answer it. A phone's keyboard would cover it, and so waits for a tap. */
export function answer(item) {
  showThread(item);
  // A notice is earshot's, and the agent that it is about has said nothing to answer.
  if (!item.notice) replyTo(item, { focus: hasPointer() });
}

export const markButton = (id) => button(".mark", { name: "mark " + id, ariaLabel: "Mark as read", title: "Mark as read", onclick: () => act("ack", { ids: [id] }) }, "✓");

function kindOf(item) {
  if (isQuestion(item)) return "asks";
  if (item.notice) return "notice: " + item.notice;
  if (item.request === "withdrawn") return "asked, now withdrawn";
  return item.failed ? "failed" : "wrote";
}

const heading = (name, kind, since) => h("span.who", {}, h("bdi.name", {}, name), h("span.kind", {}, kind), h("span.age", {}, age(since)));

/**
 * @param {Item} item
 * @param {string} [job] The start of the request that it is about
 */
export function mailCard(item, job) {
  const card = h(isQuestion(item) ? "li.need.question" : "li.need", {},
    button(".open", { name: "open " + item.id, title: "Open the thread, to answer", onclick: () => answer(item) },
      heading(item.from, kindOf(item), item.time),
      job && h("span.about", {}, "re ", h("bdi", {}, job)),
      h("bdi.excerpt", {}, excerpt(item.text, item.bytes > 0)),
    ),
    isUnread(item) && markButton(item.id),
    isQuestion(item) && h("div.card-actions", {}, withdrawal(item), button(".main", { name: "answer " + item.id, onclick: () => answer(item) }, "Answer")),
  );
  if (isQuestion(item)) card.dataset.request = item.id;
  return tint(card, item.colour);
}

/** Says what holds up an agent that needs the person. */
export function troubleOf({ activity, activity_unsure: isUnsure, not_up: notUp, limited_until: until }) {
  if (notUp) return "It was started and has not come up. “earshot attach” shows its window.";
  if (activity === "blocked") return isUnsure ? "A dialog opened in its terminal, and may still wait." : "A dialog waits in its terminal.";
  return "It has reached a usage or rate limit" + (until ? `, which ends at ${clockTime(until)}.` : ".");
}

const dismissal = (id) => h("div.card-actions", {}, button("", { name: "dismiss " + id, title: "Take it off this list", onclick: () => act("dismiss", { id }) }, "Dismiss"));

/** @param {Agent} agent */
export function agentCard(agent) {
  const card = h("li.need." + agent.activity, {},
    button(".open", { name: "open " + agent.name, title: agent.cwd, onclick: () => showAmongJobs({ agent: agent.name }) },
      heading(agent.name, agent.not_up ? "not up" : agent.doing, agent.activity_since),
      h("span.excerpt", {}, troubleOf(agent)),
    ),
    agent.activity_unsure && dismissal(agent.name),
  );
  card.dataset.agent = agent.name;
  return tint(card, agent.colour);
}

/** @param {Stall} stall */
export function stallCard({ id, asker, since, text }) {
  const card = h("li.need.stall", {},
    button(".open", { name: "open stall " + id, onclick: () => showAmongJobs({ request: id }) },
      heading(asker, "stalled", since),
      h("bdi.excerpt", {}, text),
    ),
    dismissal(id),
  );
  card.dataset.request = id;
  return tint(card, colours.get(asker));
}
