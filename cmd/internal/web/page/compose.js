// The form. It shows one draft, whole, and sends what it shows. Only the person's typing changes a draft that
// has text: Reply, a click on an agent or on a card opens another, and the first is listed above the form.
import { call } from "./api.js";
import { $, button, fill, fitHeight, h, hasPointer, refill } from "./dom.js";
import { allDrafts, drop, newDraft, newKey, store, storedDraft } from "./drafts.js";
import { excerpt } from "./markdown.js";
import { post, underWay } from "./outbox.js";
import { tell, tellBriefly, tellFailure, tellReceipt } from "./outcome.js";
import { onRedaction, scrubbed } from "./redaction.js";
import { toLatest } from "./scroll.js";
import { onView } from "./view.js";

const form = $("message");
const { to, text, quiet, request, tag, project, ping } = form.elements;

/** @type {import("./drafts.js").Draft} */
let draft = newDraft();
/** @type {import("./view.js").View} */
let view;
let quoted; // the id of the message that the form quotes
/** @type {import("./entry.js").Item | undefined} The last message that was opened for a reply, whose quote needs no call */
let chosen;
let listed; // what the list of other drafts shows
let unheard = []; // the ids of what this tab has sent and got no answer to

const partsOf = (address) => address.split(",").map((part) => part.trim().toLowerCase().replace(/^@/, "").replace(/\s+/g, "-")).filter(Boolean);
const namesOf = (address) => partsOf(address).map((name) => (name === "*" ? "everyone" : name)).join(", ");
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// usual returns the fields with which the view that is open starts a draft.
function usual() {
  if (view.screen === "jobs") return { request: true };
  return { to: view.agent === "human" ? "" : view.agent, project: view.project };
}

function show(next) {
  draft = next;
  sessionStorage.setItem("draft", draft.id);
  for (const field of [to, text, tag, project]) {
    if (field.value !== draft[field.name]) field.value = draft[field.name];
  }
  quiet.checked = draft.quiet;
  request.checked = draft.request;
  ping.checked = draft.ping;
  form.dataset.mode = draft.ping ? "ping" : "message";
  const names = namesOf(draft.to);
  fill($("send"), draft.ping ? "Ping" : draft.request ? "Ask" : "Send", !draft.ping && names && (draft.request ? " " : " to ") + names);
  text.ariaLabel = draft.ping ? "Summary" : "Message";
  text.placeholder = draft.ping ? "Which shared contract moved?" : draft.request ? "Give a job…" : draft.parent ? "Reply…" : "Write as human…";
  fitHeight(text);
  showParent();
  showOthers();
}

function showParent() {
  const { parent } = draft;
  $("replying").hidden = !parent;
  if (quoted === parent?.id) return;
  quoted = parent?.id;
  if (parent && parent.id === chosen?.id) return void quote(scrubbed(chosen));
  quote(parent && { ...parent, text: "…" });
  if (parent) call("message", { id: parent.id }).then((item) => item.id === quoted && quote(item), () => {});
}

const quote = (item) => fill($("replying"), item && h("span", {}, `re ${item.from}: `, h("bdi.excerpt", {}, excerpt(item.text, item.bytes > 0))));

// edit makes a change of the person's.
function edit(changes) {
  // If another tab has changed the draft unnoticed, both are kept.
  const id = !draft.text || isSame(storedDraft(draft.id), draft) ? draft.id : newKey();
  const edited = { ...draft, ...changes, id, problem: "" };
  if (store(edited)) tell();
  else tellFailure("The browser has no room for this draft, so a reload would lose it.");
  show(edited);
}

// open shows the draft that has these recipients and answers this message, or begins it.
function open(fields) {
  const wanted = newDraft(fields);
  const fits = (other) => !other.sent && other.ping === wanted.ping && isSame(partsOf(other.to), partsOf(wanted.to)) && other.parent?.id === wanted.parent?.id;
  // Words that were written before their recipient was chosen go along.
  const isUnaddressed = draft.text && !draft.to.trim() && !draft.parent && !draft.ping && !wanted.ping && !wanted.parent;
  tell();
  if (isUnaddressed) edit({ to: wanted.to });
  else if (!draft.text || !fits(draft)) show(allDrafts().findLast(fits) ?? wanted);
}

/**
 * Opens the answer to a message.
 * @param {import("./entry.js").Item} item
 */
export function replyTo(item, { focus = true } = {}) {
  chosen = item;
  open({ to: item.from === "human" ? item.to : item.from, parent: { id: item.id, from: item.from } });
  if (focus) text.focus();
}

/** Opens a new message to an agent. */
export const writeTo = (name) => open({ to: name });

export function focusForm() {
  form.classList.add("open");
  (draft.ping || draft.to ? text : to).focus();
}

/** Offers a form that is still blank the answer to the last who wrote in a thread that was just opened. */
export function offerReply(items) {
  const said = items.filter(({ notice, ask }) => !notice && !ask);
  const last = said.findLast(({ from }) => from !== "human") ?? said.at(-1);
  const isBlank = !draft.text && !draft.to && !draft.parent && !draft.ping && document.activeElement !== text;
  if (last && isBlank) replyTo(last, { focus: false });
}

/** Makes a reply a new message, and reports whether it was one. */
export function cancelReply() {
  if (!draft.parent) return false;
  edit({ parent: null });
  return true;
}

export const hasText = () => Boolean(draft.text);

onView((next) => {
  const isElsewhere = ["screen", "agent", "thread"].some((key) => view?.[key] !== next[key]);
  const kept = !view && storedDraft(sessionStorage.getItem("draft"));
  view = next;
  if (kept && !kept.sent) show(kept);
  else if (isElsewhere && !draft.text) show(newDraft(usual()));
  if (!isElsewhere) return;
  form.classList.remove("open");
  tell();
});

function followOtherTabs() {
  const stored = storedDraft(draft.id);
  if (!draft.text || isSame(stored, draft)) showOthers();
  else show(stored && !stored.sent ? stored : newDraft(usual()));
}

addEventListener("storage", followOtherTabs);
addEventListener("focus", followOtherTabs); // a tab that was frozen has missed its storage events

onRedaction((id) => id === quoted && quote({ ...draft.parent, text: "[redacted]" }));

// showOthers lists the drafts that are not in the form.
function showOthers() {
  const others = allDrafts().filter(({ id }) => id !== draft.id);
  // A list that is replaced under a finger loses the tap.
  const state = JSON.stringify([others, [...underWay]]);
  if (state !== listed) refill($("drafts"), others.map(otherDraft));
  listed = state;
}

function otherDraft(other) {
  const isWaiting = underWay.has(other.id);
  const kind = isWaiting ? "Sending" : other.sent ? "Not confirmed" : other.problem ? "Not sent" : "Draft";
  const target = other.ping ? " ping" : other.to.trim() && ` ${other.parent ? "reply " : ""}to ${namesOf(other.to)}`;
  const label = [h("b", {}, kind + target), " ", h("bdi", {}, excerpt(other.text))];
  const discard = () => {
    drop(other);
    showOthers();
    tellBriefly("Discarded. ", button(".link", { onclick: () => restore(other) }, "Undo"));
  };
  return h("li" + (isWaiting ? ".late" : other.sent || other.problem ? ".troubled" : ""), { title: other.problem },
    other.sent ? h("span.label", {}, label) : button(".label", { name: "open " + other.id, onclick: () => reopen(other) }, label),
    other.sent && !isWaiting && button(".link", { name: "send " + other.id, title: "It arrives only once", onclick: () => send(other) }, "Send again"),
    !isWaiting && button(".discard", { name: "discard " + other.id, ariaLabel: "Discard this draft", onclick: discard }, "×"),
  );
}

function restore(other) {
  store(other);
  tell();
  showOthers();
}

function reopen(other) {
  show(other);
  tell(other.problem && h("span.failure", {}, other.problem));
  text.focus();
}

function submit(create) {
  const written = draft;
  // A thread's form goes on answering the same message, and never one that has come since.
  const next = view.thread && written.parent ? { to: written.to, parent: written.parent } : usual();
  show(newDraft(written.ping ? { ping: true, project: written.project } : { ...next, to: next.to || written.to }));
  send(written, create);
}

async function send(written, create = false) {
  tell();
  const answer = post(written, create);
  showOthers();
  const { receipt, strangers, refusal } = await answer;
  unheard = unheard.filter((id) => id !== written.id);
  showOthers();
  if (receipt) {
    if (written.ping) tellBriefly(`Pinged ${written.project.trim() || "all projects"}.`);
    else tellReceipt(receipt);
    if (!hasPointer()) form.classList.remove("open");
    toLatest();
  } else if (strangers || refusal) {
    takeBack(written, strangers, refusal);
  } else {
    unheard.push(written.id);
    tellFailure(storedDraft(written.id)?.problem ?? "");
  }
}

// takeBack returns a draft that was not stored to the form, unless the person has begun another.
function takeBack({ id }, strangers, refusal) {
  const returned = storedDraft(id);
  if (!returned) return;
  const names = strangers?.map(({ name }) => `“${name}”`).join(" or ");
  const problem = refusal ?? `${returned.ping ? "No agent works in" : "Nobody has joined as"} ${names}. Nothing was sent.`;
  store({ ...returned, problem });
  if (draft.text) showOthers();
  else show(storedDraft(id));
  if (strangers && draft.id === id) askAbout(strangers, problem);
  else tell(h("span.failure", {}, problem));
}

// askAbout takes only a button for a yes, so that a second Enter confirms nothing.
function askAbout(strangers, problem) {
  const asked = draft;
  const field = draft.ping ? "project" : "to";
  const correct = ({ name, meant }) => {
    edit({ [field]: partsOf(draft[field]).map((part) => (part === name ? meant : part)).join(", ") });
    text.focus();
  };
  const ifUnchanged = (step) => () => (draft === asked ? step() : tell());
  tell(h("span.doubt", {},
    h("span", {}, problem),
    strangers.map((stranger) => stranger.meant && button("", { onclick: ifUnchanged(() => correct(stranger)) }, `Change to ${stranger.meant}`)),
    button("", { onclick: ifUnchanged(() => submit(true)) }, draft.ping ? "Ping anyway" : "Send anyway"),
  ));
}

form.oninput = ({ target }) => {
  // A request must wake its recipient.
  if (target === quiet) edit({ quiet: quiet.checked, request: false });
  else if (target === request) edit({ request: request.checked, quiet: false });
  else if (target === ping) open(ping.checked ? { ping: true, project: view.project } : usual());
  else edit({ [target.name]: target.value });
};

form.onsubmit = (event) => {
  event.preventDefault();
  if (!draft.text.trim()) unheard.map(storedDraft).filter((other) => other?.sent && !underWay.has(other.id)).forEach((other) => send(other));
  else if (draft.ping || draft.to.trim()) submit(false);
  else focusForm();
};

form.onkeydown = (event) => {
  // A phone's keyboard has no Shift+Enter, so there Enter starts a line.
  const startsLine = event.target === text && (event.shiftKey || !hasPointer());
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || startsLine || event.target.matches("button")) return;
  event.preventDefault();
  // Elsewhere Enter moves on to the text, so that picking a name from the list sends nothing.
  if (event.target === text) form.requestSubmit();
  else text.focus();
};

// On a small screen, the form is one line until it is written in.
text.onfocus = () => {
  form.classList.add("open");
  fitHeight(text);
};
document.querySelector("main").addEventListener("click", () => form.contains(document.activeElement) || form.classList.remove("open"));

$("replying").onclick = () => {
  cancelReply();
  text.focus();
};
