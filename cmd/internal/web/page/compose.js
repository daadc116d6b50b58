// The form for a message. As in a chat, each conversation has a draft of its own: everyone's, an agent's, or a thread's.
import { call } from "./api.js";
import { $, fill, h } from "./dom.js";
import { loadDraft, setMode, storeDraft, submits, tell, withoutSent } from "./form.js";
import { excerpt } from "./markdown.js";
import { onRedaction } from "./redaction.js";
import { toBottom } from "./scroll.js";
import { onView } from "./view.js";

const form = $("message");
const { to, text, quiet, request } = form.elements;
const meanings = {
  will_wake: "is being woken",
  next_call: "sees it when it next looks",
  held: "gets it when its bell is resumed",
  offline: "is offline, so it waits",
  never_joined: "has never joined, so it waits",
};

let view;
let conversation; // the key of the draft that is in the form
let parent = null; // {id, from, to}: the message that Reply was pressed on, and where an answer to it goes
let thread = []; // the messages of the thread that is open

const partsOf = (address) => address.split(",").map((part) => part.trim().toLowerCase().replace(/^@/, "")).filter(Boolean);
const answerGoesTo = (item) => (item.from === "human" ? item.to : item.from);
const usualRecipient = () => (view.agent === "human" ? "" : view.agent);

// A reply whose address no longer has the one who wrote is a new message.
const isReply = () => parent !== null && partsOf(parent.to).some((name) => partsOf(to.value).includes(name));

const theirLast = () => thread.findLast(({ from }) => partsOf(to.value).includes(from));

function replyID() {
  if (isReply()) return parent.id;
  if (!view.thread) return "";
  return (theirLast() ?? thread.at(-1))?.id ?? view.thread;
}

function update() {
  const names = partsOf(to.value).map((name) => (name === "*" ? "everyone" : name)).join(", ");
  fill($("send"), names ? "Send to " + names : "Send");
  text.placeholder = view.thread ? "Write in this thread…" : "Write as human…";
  $("replying").hidden = !isReply();
  const draft = { to: to.value, text: text.value, parent, quiet: quiet.checked, request: request.checked };
  storeDraft(conversation, text.value ? draft : null);
}

function setParent(item) {
  parent = item && { id: item.id, from: item.from, to: answerGoesTo(item) };
  quote(item);
}

const quote = (item) => fill($("replying"), item && h("span", {}, `re ${item.from}: `, h("bdi.excerpt", {}, excerpt(item.text))));

function load(draft) {
  to.value = draft?.to ?? usualRecipient();
  text.value = draft?.text ?? "";
  quiet.checked = draft?.quiet ?? false;
  request.checked = draft?.request ?? false;
  parent = draft?.parent ?? null;
  quote(parent && { from: parent.from, text: "…" });
  if (parent) call("message", { id: parent.id }).then((item) => item.id === parent?.id && quote(item), () => {});
}

onView((next) => {
  view = next;
  const key = view.thread ? "thread:" + view.thread : "agent:" + view.agent;
  if (key === conversation) return;
  // Words that were written before their recipient was chosen go along.
  const unaddressed = to.value.trim() || loadDraft(key) ? "" : text.value;
  if (unaddressed) storeDraft(conversation, null);
  conversation = key;
  thread = [];
  load(unaddressed ? { text: unaddressed } : loadDraft(key));
  tell();
  update();
});

// followThread addresses an empty form to the last who wrote in the open thread. It never changes an address.
export function followThread(items) {
  const isFirst = !thread.length;
  const answered = theirLast();
  thread = items.filter(({ notice, ask }) => !notice && !ask);
  // A "yes" that is being typed must not go to a question that has only just come.
  if (text.value && !isReply() && answered && answered.id !== theirLast()?.id) {
    setParent(answered);
    update();
  }
  if (!isFirst || to.value || !thread.length) return;
  to.value = answerGoesTo(thread.findLast(({ from }) => from !== "human") ?? thread.at(-1));
  update();
}

export function replyTo(item) {
  setMode("message");
  setParent(item);
  to.value = parent.to;
  update();
  text.focus();
}

// writeTo addresses the form to an agent, whatever it held.
export function writeTo(name) {
  setMode("message");
  to.value = name;
  update();
  if (matchMedia("(hover: hover)").matches) text.focus(); // a phone's keyboard would cover the mail
}

// cancelReply reports whether there was one.
export function cancelReply() {
  if (form.hidden || !isReply()) return false;
  setParent(null);
  if (!text.value) to.value = usualRecipient() || to.value;
  update();
  return true;
}

const read = () => ({ conversation, to: to.value, text: text.value, reply_to: replyID(), quiet: quiet.checked, expect_reply: request.checked });

submits(form, "to", read, async (message, confirmed) => {
  const receipt = await call("send", { ...message, create: confirmed });
  tell(statuses(receipt));
  if (message.conversation !== conversation) return storeDraft(message.conversation, null);
  text.value = withoutSent(text.value, message.text);
  if (!text.value && to.value === message.to) {
    to.value = usualRecipient() || to.value;
    quiet.checked = false;
    request.checked = false;
  }
  if (parent?.id === message.reply_to || !isReply()) setParent(null);
  update();
  toBottom();
});

function statuses({ recipients, closed }) {
  const status = ({ name, status, why, error }) => h(error ? "li.failure" : "li", {},
    h("b", {}, name), " ", error ? "did not get it: " + error : meanings[status] + ".", why && " " + why);
  return h("ul.statuses", { ariaLabel: "Sent" }, recipients.map(status), closed && h("li", {}, "That answered the request."));
}

onRedaction((id) => id === parent?.id && quote({ from: parent.from, text: "[redacted]" }));

form.oninput = ({ target }) => {
  // A request must wake its recipient.
  if (target === quiet) request.checked = false;
  if (target === request) quiet.checked = false;
  update();
};
// Enter in the address moves on to the text, so that picking a name from the list sends nothing.
to.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  text.focus();
};
$("replying").onclick = () => {
  cancelReply();
  text.focus();
};
