// One message or ping, as the timeline draws it.
import { call } from "./api.js";
import { replyTo } from "./compose.js";
import { avatar, h, prose, tint } from "./dom.js";
import { colours, projectOf } from "./roster.js";
import { changeView } from "./view.js";

const clock = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const showThread = (item) => changeView({ thread: item.thread || item.id, agent: "", project: "", search: "" });
const listed = (names) => (names.length > 3 ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more` : names.join(", "));

export function entry(item) {
  const time = new Date(item.time);
  const header = h("header", {},
    item.notice && h("span.by-earshot", { title: "Written by earshot, not by the agent" }, "earshot notice: " + item.notice),
    item.notice && h("span.note", {}, "about"),
    h("bdi.name", {}, item.from),
    !item.ping && h("span.arrow", { ariaLabel: "to" }, "→"),
    !item.ping && addressee(item),
    item.ping && h("span.tag", {}, item.tag || "PING"),
    item.request && h("span.request", {}),
    item.project && item.ping && h("span.note", {}, "in " + item.project),
    item.project && crossesProjects(item) && h("span.note", {}, "from " + item.project),
    h("time", { dateTime: item.time, title: time.toLocaleString() }, clock.format(time)),
    item.quiet && h("span.note", { title: "It woke nobody" }, "quiet"),
    item.one_shot && h("span.note", { title: "A fresh run answered, without the session's context" }, "one-shot"),
    !item.ping && h("span.ticks", {}),
  );
  const actions = !item.ping && h("div.actions", {},
    h("button.thread", { type: "button", hidden: true, onclick: () => showThread(item) }),
    h("button.reply", { type: "button", ariaLabel: "Reply to " + item.from, onclick: () => replyTo(item) }, "Reply"),
  );
  if (actions) header.append(actions);
  const article = h("article" + kindOf(item), { id: "m-" + item.id },
    avatar(item.notice ? "!" : item.from),
    header,
    item.reply_to && h("button.quote", { type: "button", title: "Show this thread", onclick: () => showThread(item) }, "an earlier message"),
    ...body(item),
  );
  showProgress(article, item);
  return tint(article, item.colour);
}

function kindOf(item) {
  if (item.ping) return ".ping";
  if (item.notice) return ".notice";
  return item.recipients?.includes("human") ? ".for-you" : "";
}

const crossesProjects = ({ project, recipients = [] }) => recipients.some((name) => (projectOf.get(name) ?? project) !== project);

// addressee names a few recipients, and shows a group or a long list as it was written.
function addressee({ to, recipients = [] }) {
  const element = h("span.to", { title: recipients.join(", ") });
  if (/[*:]|^(all|everyone)$/i.test(to) || recipients.length !== to.split(",").length || recipients.length > 4) {
    element.append(h("bdi", {}, to === "*" ? "everyone" : to.replace(/ *, */g, ", ")));
  } else {
    element.append(...recipients.flatMap((name) => [", ", tint(h("bdi.name", {}, name), colours.get(name))]).slice(1));
  }
  return element;
}

function body(item) {
  const text = h("div.text", {}, ...prose(item.text));
  if (!item.bytes && item.text.length < 1500 && item.text.split("\n").length <= 18) return [text];
  const closed = "Show all" + (item.bytes ? ` ${Math.round(item.bytes / 1024)} KB` : "");
  const more = h("button.more", { type: "button", ariaExpanded: "false" }, closed);
  more.onclick = async () => {
    if (item.bytes) {
      const whole = await call("message", { id: item.id }).catch(() => null);
      if (!whole) return void (more.textContent = "The server did not answer: try again");
      text.replaceChildren(...prose(whole.text));
      item.bytes = 0;
    }
    const open = !text.classList.toggle("folded");
    Object.assign(more, { ariaExpanded: String(open), textContent: open ? "Show less" : closed });
    if (!open) more.scrollIntoView({ block: "nearest" });
  };
  text.classList.add("folded");
  return [text, more];
}

// showProgress shows what changes after a message is sent.
export function showProgress(article, item) {
  showTicks(article, item);
  if (item.request) showRequest(article.querySelector(".request"), item);
}

function showRequest(label, { request, owed_by: owedBy, recipients }) {
  const open = request === "open";
  label.dataset.state = request;
  label.title = open ? "No answer yet from " + owedBy.join(", ") : "";
  label.replaceChildren(h("span", {}, "request: " + request, open && recipients.length > 1 && ", owed by " + listed(owedBy)));
}

function showTicks(article, item) {
  const ticks = article.querySelector(".ticks");
  if (!ticks) return;
  const waiting = item.unread_by ?? [];
  const unread = item.recipients?.length > 1 ? "unread by " + listed(waiting) : "unread";
  ticks.classList.toggle("read", !waiting.length);
  ticks.title = waiting.length ? "Not yet read by " + waiting.join(", ") : "Read";
  ticks.replaceChildren(h(waiting.length ? "span" : "span.unsaid", {}, waiting.length ? unread : "read"));
}

export function showQuote(article, parent) {
  article.querySelector(".quote").replaceChildren(
    parent.notice ? h("span.name.warning", {}, "earshot notice") : tint(h("bdi.name", {}, parent.from), parent.colour),
    h("bdi", {}, parent.text.slice(0, 200).replace(/`|\*\*/g, "")),
  );
}

export function showReplies(article, count) {
  Object.assign(article.querySelector(".thread") ?? {}, { hidden: !count, textContent: `Thread of ${count + 1}` });
}
