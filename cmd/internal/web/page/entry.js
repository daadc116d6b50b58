// One message or ping, as the timeline draws it.
import { call } from "./api.js";
import { replyTo } from "./compose.js";
import { avatar, button, clockTime, copyButton, fill, h, tint } from "./dom.js";
import { excerpt, prose, verbatim } from "./markdown.js";
import { markWords, wordsOf } from "./matches.js";
import { act } from "./outcome.js";
import { colours } from "./roster.js";
import { showAround, showThread } from "./view.js";
import { withdrawal } from "./withdraw.js";

/**
 * @typedef {object} Item A message or a ping. timeline.go has all its fields
 * @property {string} id
 * @property {string} time
 * @property {string} from
 * @property {string} to As it was written
 * @property {string[]} [recipients]
 * @property {string} text
 * @property {number} [bytes] The whole length of a text that was cut
 * @property {string} [reply_to]
 * @property {string} [thread]
 * @property {string} [notice] Its kind, if earshot wrote it
 * @property {boolean} [ping]
 * @property {"open" | "answered" | "failed" | "withdrawn" | "lapsed"} [request]
 * @property {string[]} [owed_by]
 * @property {string[]} [unread_by]
 */

// A longer text is folded.
const maxOpenLength = 3000;
const maxOpenLines = 45;

const clock = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const listed = (names) => (names.length > 3 ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more` : names.join(", "));
const isMail = (item) => !item.ping && !item.ask;
const wholeText = async (item) => (item.bytes ? (await call("message", { id: item.id })).text : item.text);

/**
 * @param {Item} item
 * @param {import("./view.js").View} view
 */
export function entry(item, view) {
  const article = h("article" + kindOf(item), { id: "m-" + item.id },
    avatar(item.notice ? "!" : item.from),
    header(item, view),
    item.reply_to && button(".quote", { title: "Show this thread", onclick: () => showThread(item) }, "an earlier message"),
    body(item, view),
    actions(item, view),
  );
  Object.assign(article.dataset, { id: item.id, replyTo: item.reply_to ?? "" });
  showProgress(article, item);
  return tint(article, item.colour);
}

export const redraw = (article, item, view) => article.querySelector(".body").replaceWith(body(item, view));

function kindOf(item) {
  if (item.ping) return ".ping";
  if (item.notice) return ".notice";
  return item.recipients?.includes("human") ? ".for-you" : "";
}

function header(item, view) {
  const time = new Date(item.time);
  return h("header", {},
    item.notice && h("span.by-earshot", { title: "Written by earshot, not by the agent" }, "earshot notice: " + item.notice),
    item.notice && h("span.note", {}, "about"),
    h("bdi.name", {}, item.from),
    !item.ping && h("span.arrow", { ariaLabel: "to" }, "→"),
    !item.ping && addressee(item),
    item.ping && h("span.tag", {}, item.tag || "PING"),
    item.request && h("span.request", {}),
    item.ask && h("span.ask", { title: "A read-only run was asked. This is nobody's mail" }, item.ask === "fork" ? "ask of a fork" : "ask"),
    item.project && item.ping && h("span.note", {}, "in " + item.project),
    item.project && item.to_projects && h("span.note", {}, "from " + item.project),
    h("time", { dateTime: item.time, title: time.toLocaleString() }, clock.format(time)),
    item.due && h("span.note", {}, "due " + clockTime(time.getTime() + 1000 * item.due)),
    item.failed && h("span.failed", { title: "This answer says that the job failed" }, "failed"),
    item.quiet && h("span.note", { title: "It woke nobody" }, "quiet"),
    item.one_shot && h("span.note", { title: "A fresh run answered, without the session's context" }, "one-shot"),
    isMail(item) && h("span.ticks", {}),
    // What a search finds is seldom all that one is after.
    view.search && button(".around", { title: "Show all that was said before and after this", onclick: () => showAround(item) }, "Context"),
    !item.ping && button(".thread", { hidden: !view.search, onclick: () => showThread(item) }, "Thread"),
  );
}

function actions(item, view) {
  const asWritten = button("", { ariaPressed: "false", title: "Show the text without any formatting" }, "As written");
  asWritten.onclick = () => {
    item.asWritten = !item.asWritten;
    asWritten.ariaPressed = String(item.asWritten);
    redraw(asWritten.closest("article"), item, view);
  };
  return h("div.actions", {},
    isMail(item) && button("", { ariaLabel: "Reply to " + item.from, onclick: () => replyTo(item) }, "Reply"),
    !item.ping && !view.thread && !view.search && button("", { onclick: () => showThread(item) }, "Thread"),
    view.thread && button("", { title: "Show all that was said before and after this", onclick: () => showAround(item) }, "Context"),
    asWritten,
    copyButton("Copy the message", () => wholeText(item)),
    item.unread_by?.includes("human") && button(".mark", { onclick: () => act("ack", { ids: [item.id] }) }, "Mark read"),
    item.request && withdrawal(item),
  );
}

// addressee names a few recipients, and shows a group or a long list as it was written.
function addressee({ to, recipients = [] }) {
  const isList = !/[*:]|^(all|everyone)$/i.test(to) && recipients.length === to.split(",").length && recipients.length <= 4;
  const names = recipients.flatMap((name) => [", ", tint(h("bdi.name", {}, name), colours.get(name))]).slice(1);
  return h("span.to", { title: recipients.join(", ") }, isList ? names : h("bdi", {}, to === "*" ? "everyone" : to.replace(/ *, */g, ", ")));
}

function body(item, view) {
  const words = wordsOf(view.search);
  const text = markWords(item.asWritten ? verbatim(item.text) : prose(item.text, () => wholeText(item)), words);
  const isShort = !item.bytes && item.text.length <= maxOpenLength && item.text.split("\n").length <= maxOpenLines;
  if (isShort) return h("div.body", {}, text);
  text.classList.toggle("folded", !item.isOpen);
  const label = item.isOpen ? "Show less" : "Show all" + (item.bytes ? ` ${Math.round(item.bytes / 1024)} KB` : "");
  const more = button(".more", { ariaExpanded: String(Boolean(item.isOpen)) }, label);
  more.onclick = async () => {
    const whole = await wholeText(item).catch(() => null);
    if (!whole) return void (more.textContent = "The server did not answer: try again");
    Object.assign(item, { text: whole, bytes: 0, isOpen: !item.isOpen });
    const article = more.closest("article");
    redraw(article, item, view);
    article.querySelector(".more")?.focus({ preventScroll: item.isOpen });
  };
  // What a search has found may lie under the fold.
  const passages = item.isOpen ? [] : (item.passages ?? []).map((passage) => markWords(h("p.passage", {}, `…${passage}…`), words));
  return h("div.body", {}, passages, text, more);
}

// showProgress shows what changes after a message is sent.
export function showProgress(article, item) {
  if (isMail(item)) showTicks(article.querySelector(".ticks"), item);
  if (item.request) showRequest(article.querySelector(".request"), item);
  if (!item.unread_by?.includes("human")) article.querySelector(".mark")?.remove();
  if (item.request !== "open") article.querySelector(".confirm")?.remove();
}

function showRequest(label, { request, owed_by: owedBy, recipients }) {
  const open = request === "open";
  label.dataset.state = request;
  label.title = open ? "No answer yet from " + owedBy.join(", ") : "";
  fill(label, "request: " + request, open && recipients.length > 1 && ", owed by " + listed(owedBy));
}

function showTicks(ticks, item) {
  const waiting = item.unread_by ?? [];
  const unread = item.recipients?.length > 1 ? "unread by " + listed(waiting) : "unread";
  ticks.classList.toggle("read", !waiting.length);
  ticks.title = waiting.length ? "Not yet read by " + waiting.join(", ") : "Read";
  fill(ticks, h(waiting.length ? "span" : "span.unsaid", {}, waiting.length ? unread : "read"));
}

export function showQuote(article, parent) {
  fill(article.querySelector(".quote"),
    parent.notice ? h("span.name.warning", {}, "earshot notice") : tint(h("bdi.name", {}, parent.from), parent.colour),
    h("bdi.excerpt", {}, excerpt(parent.text)),
  );
}

export function showReplies(article, count) {
  Object.assign(article.querySelector(".thread") ?? {}, { hidden: !count, textContent: `Thread of ${count + 1}` });
}
