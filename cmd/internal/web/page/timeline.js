// The timeline of one view: the past grows at its top, and the feed at its bottom. One that opens
// at a place in the past grows both ways from there, and takes the feed once it has reached the present.
import { call, explain } from "./api.js";
import { $ } from "./dom.js";
import { entry, redraw, showProgress, showQuote, showReplies } from "./entry.js";
import { noteProject } from "./filters.js";
import { scrubbed } from "./redaction.js";
import { atBottom, goTo, keepingPlace, nearBottom, nearTop, noteUnseen, setPast, showPosition } from "./scroll.js";
import { selectionOf, showPresent } from "./view.js";

const day = new Intl.DateTimeFormat([], { weekday: "long", day: "numeric", month: "long", year: "numeric" });
// A filter that matches little stops after this many steps, and offers to go on.
const maxSteps = 40;
// Only what the feed brings during the last step forward is needed of it.
const maxEarly = 1000;
// A search may read every log whole.
const searchPatience = 120_000;

// Only earshot's own ids sort by time. Other programs may write to the logs too.
const tellsTime = (id) => /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/.test(id);
const isLater = (a, b) => tellsTime(a) && tellsTime(b) && a > b;

export class Timeline {
  shown = new Map(); // by id: {item, article}
  replies = new Map(); // by thread: how many are shown
  closing = new AbortController();
  changes = 0; // how often somebody read mail or replied, and how many of those times the headers know of
  changesShown = 0;
  stalled = false; // it has taken maxSteps, and waits to be told to go on
  problem = null; // the error that keeps the past from loading
  early = []; // what the feed has brought while the timeline ends in the past

  // It opens at the given place, or else at the bottom. onOpen is called once, with its first items.
  constructor(view, place, onOpen) {
    Object.assign(this, { view, selection: selectionOf(view), wantedPlace: place, onOpen: onOpen || null });
    this.filtered = Boolean(view.agent || view.project || view.search || view.thread);
    // A thread is short, and is read from its end.
    const start = !view.thread && tellsTime(place?.id) ? place.id : "";
    this.newer = start; // the id from which it goes on towards the present
    this.selection.jump = Boolean(start);
    setPast(start ? showPresent : null);
    // "~" sorts after every id.
    this.sources = (view.thread ? ["messages"] : ["messages", "pings"]).map((name) => ({ name, cursor: start, oldest: "~", held: [] }));
    $("timeline").replaceChildren();
    this.showEdge();
    showPosition();
  }

  close() {
    this.closing.abort();
  }

  // items lists what is shown, from the top down.
  items() {
    return [...$("timeline").children].map((article) => this.shown.get(article.dataset.id).item);
  }

  loaded() {
    return [...this.items(), ...this.early, ...this.sources.flatMap((source) => source.held)];
  }

  // draw returns the articles of the items that are not shown yet.
  draw(items) {
    const fresh = [];
    for (const item of items) {
      if (this.shown.has(item.id)) continue;
      const article = entry(item, this.view);
      article.dataset.day = day.format(new Date(item.time));
      this.shown.set(item.id, { item, article });
      if (item.thread) this.replies.set(item.thread, (this.replies.get(item.thread) ?? 0) + 1);
      noteProject(item.project);
      fresh.push({ item, article });
    }
    for (const { item, article } of fresh) {
      const root = item.thread || item.id;
      // A filter may hide some replies, and the count would be wrong.
      if (this.shown.has(root) && !this.filtered) showReplies(this.shown.get(root).article, this.replies.get(root));
      if (this.shown.has(item.reply_to)) showQuote(article, this.shown.get(item.reply_to).item);
      else if (item.reply_to) unquoted.observe(article);
    }
    return fresh.map(({ article }) => article);
  }

  // append puts the feed's items in their order. They may come out of it, since the feed takes only so much of each log at a time.
  append(items) {
    if (this.newer) {
      this.early = [...this.early, ...items].slice(-maxEarly);
      return noteUnseen(items.length);
    }
    const articles = this.draw(items);
    if (!articles.length) return;
    this.grow(articles, (article) => {
      let before = $("timeline").lastElementChild;
      while (before && isLater(before.dataset.id, article.dataset.id)) before = before.previousElementSibling;
      $("timeline").insertBefore(article, before ? before.nextSibling : $("timeline").firstChild);
      article.dataset.live = "";
    });
    if (!atBottom()) noteUnseen(articles.length);
  }

  // prepend keeps the history's own order, and goes below only what the feed has brought of an earlier time.
  prepend(items) {
    let next = $("timeline").firstElementChild;
    this.grow(this.draw(items), (article) => {
      while (next && "live" in next.dataset && isLater(article.dataset.id, next.dataset.id)) next = next.nextElementSibling;
      $("timeline").insertBefore(article, next);
    });
  }

  grow(articles, insert) {
    keepingPlace(() => {
      articles.forEach(insert);
      for (const article of articles) {
        markDay(article);
        markDay(article.nextElementSibling);
      }
      this.showEdge();
    });
  }

  // fill loads more while an edge is near the screen, or the wanted place lies beyond one.
  async fill() {
    if (this.filling || this.stalled || this.problem?.status === 400) return;
    this.filling = true;
    try {
      for (let steps = 0; !this.stalled; steps++) {
        if (this.newer && (nearBottom() || (this.wantedPlace && !this.shown.size))) await this.stepForward();
        else if (this.hungry().length && (nearTop() || this.wantedPlace)) await this.step();
        else break;
        this.stalled = steps === maxSteps;
        this.seekPlace();
        if (this.shown.size) this.onOpen?.(this.items());
        if (this.shown.size) this.onOpen = null;
      }
      this.wantedPlace = null;
    } catch (error) {
      this.problem = error;
    }
    this.filling = false;
    if (!this.closing.signal.aborted) this.showEdge();
  }

  // seekPlace goes to the wanted message or the first after it, once there is something on both its sides.
  seekPlace() {
    const { id } = this.wantedPlace ?? {};
    const items = id ? this.items() : [];
    const wanted = this.shown.get(id)?.item ?? items.find((item) => isLater(item.id, id));
    const hasEarlier = items.length && (isLater(id, items[0].id) || !this.hungry().length);
    if (wanted && (hasEarlier || wanted.id === id)) goTo(this.shown.get(wanted.id).article, this.wantedPlace);
    if (hasEarlier || (wanted?.id === id && !tellsTime(id))) this.wantedPlace = null;
  }

  async stepForward() {
    const changes = this.changes;
    const { signal } = this.closing;
    const { items, cursor } = await call("newer", { ...this.selection, cursor: this.newer }, { signal, patience: searchPatience });
    signal.throwIfAborted();
    this.problem = null;
    if (changes !== this.changes) this.changes++;
    this.grow(this.draw(items), (article) => $("timeline").append(article));
    this.newer = cursor;
    if (cursor) return;
    setPast(null);
    this.append(this.early.splice(0));
    showPosition();
  }

  goOn() {
    this.stalled = false;
    this.showEdge();
    return this.fill();
  }

  hungry() {
    return this.sources.filter((source) => source.oldest && !source.held.length);
  }

  // step reads on in the sources that lag, and shows what no unread part of the other could precede.
  async step() {
    const changes = this.changes;
    const { signal } = this.closing;
    await Promise.all(this.hungry().map(async (source) => {
      const { items, cursor, oldest } = await call(source.name, { ...this.selection, cursor: source.cursor }, { signal, patience: searchPatience });
      Object.assign(source, { held: items, cursor, oldest });
    }));
    signal.throwIfAborted();
    this.problem = null;
    if (changes !== this.changes) this.changes++; // these headers may be older than the last check
    const ready = [];
    for (;;) {
      const [next] = this.sources.filter((source) => source.held.length).sort((a, b) => (a.held[0].id < b.held[0].id ? 1 : -1));
      if (!next || this.hungry().some((source) => source.oldest > next.held[0].id)) break;
      ready.unshift(next.held.shift());
    }
    this.prepend(ready);
  }

  showEdge() {
    const hasMore = this.hungry().length > 0 || (Boolean(this.newer) && !this.shown.size);
    const isEmpty = !this.shown.size;
    $("edge").textContent = this.edgeText(hasMore, isEmpty);
    $("further").hidden = !(this.stalled && hasMore);
    $("unfilter").hidden = !(isEmpty && this.filtered && (this.problem || !hasMore));
    $("top").classList.toggle("alone", isEmpty);
  }

  edgeText(hasMore, isEmpty) {
    // A name that was unknown may have come since.
    if (this.problem) return this.problem.status === 400 && !isEmpty ? "" : explain(this.problem);
    if (hasMore) return this.stalled ? "" : "Loading…";
    if (!isEmpty) return "";
    return this.filtered ? "Nothing matches." : "Nothing has been said yet. Run “earshot setup”, then start your agents.";
  }

  // updateHeaders asks again who has read each message, and how each open request stands.
  async updateHeaders() {
    const changes = this.changes;
    if (changes === this.changesShown) return;
    const unread = this.loaded().filter((item) => item.unread_by?.length);
    const open = this.loaded().filter((item) => item.request === "open");
    const ask = (name, items, field) => items.length && call(name, Object.fromEntries(items.map((item) => [item.id, item[field]])));
    const [unreadBy, standings] = await Promise.all([ask("unread", unread, "unread_by"), ask("requests", open, "recipients")]);
    for (const item of unread) item.unread_by = unreadBy[item.id];
    for (const item of open) Object.assign(item, standings[item.id]);
    keepingPlace(() => {
      for (const item of [...unread, ...open]) {
        if (this.shown.has(item.id)) showProgress(this.shown.get(item.id).article, item);
      }
    });
    this.changesShown = changes;
  }

  // redact drops a message's text, also where replies quote it.
  redact(id) {
    this.loaded().forEach(scrubbed);
    keepingPlace(() => {
      for (const { item, article } of this.shown.values()) {
        if (item.id === id) redraw(article, item, this.view);
        if (item.reply_to === id) article.querySelector(".quote .excerpt")?.replaceChildren("[redacted]");
      }
    });
  }
}

function markDay(article) {
  article?.classList.toggle("new-day", article.dataset.day !== article.previousElementSibling?.dataset.day);
}

// A reply to a message that is not loaded looks it up once it comes into sight.
const unquoted = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (isIntersecting || !target.isConnected) unquoted.unobserve(target);
    if (isIntersecting) call("message", { id: target.dataset.replyTo }).then((parent) => showQuote(target, parent), () => {});
  }
});
