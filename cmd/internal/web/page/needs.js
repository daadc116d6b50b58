// "Needs you": the questions to the person, the agents that are blocked, and the rest of the person's unread mail.
// It stands beside the messages, and the Jobs screen draws the same cards.
import { replyTo } from "./compose.js";
import { $, age, button, h, hasPointer, refill, tint } from "./dom.js";
import { excerpt } from "./markdown.js";
import { act } from "./outcome.js";
import { changeView, showThread } from "./view.js";
import { withdrawal } from "./withdraw.js";

const maxListed = 50;
// The most ids that the server takes in one call.
const maxAcked = 1000;

let drawn;

const isUnread = (item) => item.unread_by?.includes("human");
export const isQuestion = (item) => item.owed_by?.includes("human");

// countCalls counts as tmux's status line does. Quiet mail and a dialog that has just opened are only listed.
export const countCalls = ({ mail, blocked }) => [...mail, ...blocked].filter(({ calling }) => calling).length;

export function showNeeds(overview, view) {
  const count = countCalls(overview);
  const { mail, blocked } = view.screen === "jobs" ? { mail: [], blocked: [] } : overview;
  const state = JSON.stringify([count, mail.map((item) => [item, age(item.time)]), blocked.map((agent) => [agent.name, agent.doing, age(agent.activity_since)])]);
  if (state === drawn) return;
  drawn = state;

  const isEmpty = mail.length + blocked.length === 0;
  const questions = mail.filter(isQuestion).slice(0, maxListed);
  const others = mail.filter((item) => !isQuestion(item)).slice(0, maxListed);
  const unlisted = mail.length - questions.length - others.length;
  $("needs").dataset.count = count;
  $("needs").toggleAttribute("data-empty", isEmpty);
  $("need-count").textContent = count || (isEmpty ? "nothing" : "nothing urgent");
  $("job-count").textContent = count || "";
  refill($("need-list"), questions.map(mailCard), blocked.map(agentCard), others.map(mailCard), unlisted > 0 && h("li.nobody", {}, `and ${unlisted} more`));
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

export function mailCard(item) {
  const kind = isQuestion(item) ? "asks" : item.notice ? "notice: " + item.notice : item.failed ? "failed" : "wrote";
  const card = h(isQuestion(item) ? "li.need.question" : "li.need", {},
    button(".open", { name: "open " + item.id, title: "Open the thread, to answer", onclick: () => answer(item) },
      h("span.who", {}, h("bdi.name", {}, item.from), h("span.kind", {}, kind), h("span.age", {}, age(item.time))),
      h("bdi.excerpt", {}, excerpt(item.text)),
    ),
    isUnread(item) && markButton(item.id),
    isQuestion(item) && h("div.card-actions", {}, withdrawal(item), button(".main", { name: "answer " + item.id, onclick: () => answer(item) }, "Answer")),
  );
  if (isQuestion(item)) card.dataset.request = item.id;
  return tint(card, item.colour);
}

export function agentCard(agent) {
  const card = h("li.need.blocked", {},
    button(".open", { name: "open " + agent.name, title: agent.cwd, onclick: () => changeView({ screen: "jobs", agent: agent.name, project: "", search: "", thread: "" }) },
      h("span.who", {}, h("bdi.name", {}, agent.name), h("span.kind", {}, agent.doing), h("span.age", {}, age(agent.activity_since))),
      h("span.excerpt", {}, "A dialog waits in its terminal."),
    ),
  );
  card.dataset.agent = agent.name;
  return tint(card, agent.colour);
}
