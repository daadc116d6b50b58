// The timeline of one view: the past grows at its top, and the feed at its bottom.
import { call } from "./api.js";
import { $ } from "./dom.js";
import { entry, showProgress, showQuote, showReplies } from "./entry.js";
import { noteProject } from "./roster.js";

const scroller = $("scroller");
const day = new Intl.DateTimeFormat([], { weekday: "long", day: "numeric", month: "long", year: "numeric" });
// A filter that matches little stops after this many steps, and offers to go on.
const maxSteps = 40;

export const atBottom = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
export const toBottom = () => (scroller.scrollTop = scroller.scrollHeight);

export class Timeline {
  shown = new Map(); // by id: {item, article}
  replies = new Map(); // by thread: how many are shown
  placed = false; // in the feed; reading the past before that would leave a gap
  unseen = 0;
  changes = 0; // how often somebody read mail or replied, and how many of those times the headers know of
  changesShown = 0;

  constructor(view, signal) {
    Object.assign(this, { view, signal });
    // "~" sorts after every id.
    this.sources = (view.thread ? ["messages"] : ["messages", "pings"]).map((name) => ({ name, cursor: "", oldest: "~", held: [] }));
    $("timeline").replaceChildren();
    this.showEdge("Loading…");
    this.seen();
  }

  // draw returns the articles of the items that are not shown yet.
  draw(items) {
    const fresh = [];
    for (const item of items) {
      if (this.shown.has(item.id)) continue;
      const article = entry(item);
      article.dataset.day = day.format(new Date(item.time));
      this.shown.set(item.id, { item, article });
      if (item.thread) this.replies.set(item.thread, (this.replies.get(item.thread) ?? 0) + 1);
      noteProject(item.project);
      fresh.push({ item, article });
    }
    for (const { item, article } of fresh) {
      const root = item.thread || item.id;
      if (this.shown.has(root) && !this.view.thread) showReplies(this.shown.get(root).article, this.replies.get(root));
      if (this.shown.has(item.reply_to)) showQuote(article, this.shown.get(item.reply_to).item);
      else if (item.reply_to) unquoted.observe(Object.assign(article, { parentID: item.reply_to }));
    }
    return fresh.map(({ article }) => article);
  }

  append(items) {
    const following = atBottom();
    const articles = this.draw(items);
    if (!articles.length) return;
    $("timeline").append(...articles);
    markDays(articles);
    this.showEdge();
    if (following) return toBottom();
    this.unseen += articles.length;
    Object.assign($("unseen"), { hidden: false, textContent: this.unseen + " new ↓" });
  }

  seen() {
    this.unseen = 0;
    $("unseen").hidden = true;
  }

  prepend(items) {
    const first = $("timeline").firstElementChild;
    const articles = this.draw(items);
    $("timeline").prepend(...articles);
    markDays([...articles, first].filter(Boolean));
    this.showEdge();
  }

  // fill loads the past while its edge is near the screen.
  async fill() {
    if (this.filling || !this.placed) return;
    this.filling = true;
    try {
      for (let steps = 0; this.hungry().length && scroller.scrollTop < 600; steps++) {
        if (steps === maxSteps) return this.showEdge("", true);
        await this.step();
      }
    } finally {
      this.filling = false;
    }
  }

  hungry() {
    return this.sources.filter((source) => source.oldest && !source.held.length);
  }

  // step reads on in the sources that lag, and shows what no unread part of the other could precede.
  async step() {
    const changes = this.changes;
    await Promise.all(this.hungry().map(async (source) => {
      const { items, cursor, oldest } = await call(source.name, { ...this.view, cursor: source.cursor }, this.signal);
      Object.assign(source, { held: items, cursor, oldest });
    }));
    this.signal.throwIfAborted();
    if (changes !== this.changes) this.changes++; // these headers may be older than the last check
    const ready = [];
    for (;;) {
      const [next] = this.sources.filter((source) => source.held.length).sort((a, b) => (a.held[0].id < b.held[0].id ? 1 : -1));
      if (!next || this.hungry().some((source) => source.oldest > next.held[0].id)) break;
      ready.unshift(next.held.shift());
    }
    const fromBottom = scroller.scrollHeight - scroller.scrollTop;
    this.prepend(ready);
    scroller.scrollTop = scroller.scrollHeight - fromBottom;
  }

  showEdge(text, stalled = false) {
    const filtered = Object.values(this.view).some(Boolean);
    if (this.hungry().length) text ??= $("further").hidden ? "Loading…" : "";
    else if (this.shown.size) text = "";
    else text = filtered ? "Nothing matches." : "Nothing has been said yet. Run “earshot setup”, then tell an agent to join earshot.";
    $("edge").textContent = text;
    $("further").hidden = !stalled && !(this.hungry().length && !text);
    $("top").classList.toggle("alone", !this.shown.size);
  }

  // updateHeaders asks again who has read each message, and how each open request stands.
  async updateHeaders() {
    const changes = this.changes;
    if (changes === this.changesShown) return;
    const loaded = [...[...this.shown.values()].map(({ item }) => item), ...this.sources.flatMap((source) => source.held)];
    const unread = loaded.filter((item) => item.unread_by?.length);
    const open = loaded.filter((item) => item.request === "open");
    const ask = (name, items, field) => items.length && call(name, Object.fromEntries(items.map((item) => [item.id, item[field]])), this.signal);
    const [unreadBy, standings] = await Promise.all([ask("unread", unread, "unread_by"), ask("requests", open, "recipients")]);
    for (const item of unread) item.unread_by = unreadBy[item.id];
    for (const item of open) Object.assign(item, standings[item.id]);
    for (const item of [...unread, ...open]) {
      if (this.shown.has(item.id)) showProgress(this.shown.get(item.id).article, item);
    }
    this.changesShown = changes;
  }
}

function markDays(articles) {
  for (const article of articles) {
    article.classList.toggle("new-day", article.dataset.day !== article.previousElementSibling?.dataset.day);
  }
}

// A reply to a message that is not loaded looks it up once it comes into sight.
const unquoted = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (isIntersecting || !target.isConnected) unquoted.unobserve(target);
    if (isIntersecting) call("message", { id: target.parentID }).then((parent) => showQuote(target, parent), () => {});
  }
});
