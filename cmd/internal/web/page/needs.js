// "Needs you": the questions to the person, the agents that are blocked, and the rest of the person's unread mail.
import { replyTo } from "./compose.js";
import { $, age, button, h, refill, tint } from "./dom.js";
import { act } from "./form.js";
import { excerpt } from "./markdown.js";
import { showThread } from "./view.js";

const maxListed = 50;
// The most ids that the server takes in one call.
const maxAcked = 1000;

let drawn;

const isUnread = (item) => item.unread_by?.includes("human");
const isQuestion = (item) => item.owed_by?.includes("human");

// countCalls counts as tmux's status line does. Quiet mail and a dialog that has just opened are only listed.
export const countCalls = ({ mail, blocked }) => [...mail, ...blocked].filter(({ calling }) => calling).length;

export function showNeeds({ mail, blocked }) {
  const count = countCalls({ mail, blocked });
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
  refill($("need-list"), questions.map(mailCard), blocked.map(blockedCard), others.map(mailCard), unlisted > 0 && h("li.nobody", {}, `and ${unlisted} more`));

  const unread = mail.filter(isUnread).map(({ id }) => id);
  $("mark-all").hidden = unread.length < 2;
  $("mark-all").onclick = () => act("ack", { ids: unread.slice(0, maxAcked) });
}

export function answer(item) {
  if (narrow.matches) $("needs").open = false;
  showThread(item);
  // A notice is earshot's, and the agent that it is about has said nothing to answer.
  if (!item.notice) replyTo(item);
}

function mailCard(item) {
  const kind = isQuestion(item) ? "asks" : item.notice ? "notice: " + item.notice : "wrote";
  const card = h(isQuestion(item) ? "li.need.question" : "li.need", {},
    button(".open", { name: "open " + item.id, title: "Open the thread, to answer", onclick: () => answer(item) },
      h("span.who", {}, h("bdi.name", {}, item.from), h("span.kind", {}, kind), h("span.age", {}, age(item.time))),
      h("bdi.excerpt", {}, excerpt(item.text)),
    ),
    isUnread(item) && button(".mark", { name: "mark " + item.id, ariaLabel: "Mark as read", title: "Mark as read", onclick: () => act("ack", { ids: [item.id] }) }, "✓"),
  );
  return tint(card, item.colour);
}

function blockedCard(agent) {
  const card = h("li.need.blocked", {},
    h("div.open", { title: agent.cwd },
      h("span.who", {}, h("bdi.name", {}, agent.name), h("span.kind", {}, agent.doing), h("span.age", {}, age(agent.activity_since))),
      h("span.excerpt", {}, "A dialog waits in its terminal."),
    ),
  );
  return tint(card, agent.colour);
}

// On a phone the list would leave no room for the timeline, so it starts closed.
const narrow = matchMedia("(max-width: 760px)");
narrow.onchange = () => ($("needs").open = !narrow.matches);
narrow.onchange();
