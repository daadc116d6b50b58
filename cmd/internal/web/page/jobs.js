// The Jobs screen: what waits for the person, what is stuck, what is under way, and what has ended since they last looked.
import { call, isPaired } from "./api.js";
import { agentsWithDialogs } from "./dialogs.js";
import { $, button, clockTime, h, refill, tint } from "./dom.js";
import { interruption } from "./interrupt.js";
import { excerpt } from "./markdown.js";
import { agentCard, isQuestion, mailCard, markButton, offerMarkAll, stallCard, stateOf } from "./needs.js";
import { tellError } from "./outcome.js";
import { onRedaction, scrubbed } from "./redaction.js";
import { colours, openThread, presence } from "./roster.js";
import { isReturn, onView } from "./view.js";
import { withdrawal } from "./withdraw.js";

/**
 * @typedef {object} Job A request to one recipient
 * @property {string} id
 * @property {string} time
 * @property {string} from
 * @property {string} to
 * @property {string} text Its start
 * @property {boolean} read
 * @property {"open" | "answered" | "failed" | "withdrawn" | "lapsed"} state
 * @property {string} [due]
 * @property {boolean} [overdue]
 * @property {string} [hindrance] Why an open one is stuck
 * @property {string} [closed]
 * @property {{id: string, text: string}} [answer]
 */

const minute = 60_000;
const day = 24 * 60 * minute;
// A glance, a reload or a visit to a thread must not clear what has ended, so a look lasts until this long a pause.
const lookLasts = 15 * minute;
const maxOpenMail = 3;

/** @type {import("./view.js").View} */
let view;
/** @type {import("./needs.js").Overview} */
let overview;
/** @type {{open: Job[], closed: Job[], unlisted: number, now: string} | undefined} */
let jobs;
let loaded = { news: null, at: 0, took: 0 }; // how things stood when the jobs were last asked for, when they came, and how long that took
let isLoading = false;
let pointAt = false; // the card that the address names is still to be shown
let drawn;

// look returns the present look: since when endings are news (by the server's clock), and when it was last renewed.
function look() {
  const last = JSON.parse(localStorage.getItem("look")) ?? { since: Date.now() - day };
  return Date.now() - last.at > lookLasts ? { since: last.through } : last;
}

function noteLook(since = look().since) {
  try {
    localStorage.setItem("look", JSON.stringify({ since, through: Date.parse(jobs.now), at: Date.now() }));
  } catch {
    // A full storage only makes more count as news.
  }
}

/**
 * Draws the screen, and asks for the jobs again if they may have changed.
 * @param {import("./needs.js").Overview} current
 * @param {string} cursor The page's place in the feed
 */
export async function showJobs(current, cursor) {
  overview = current;
  if (view.screen !== "jobs" || document.hidden) return;
  draw();
  const news = JSON.stringify([cursor, overview.stalls, overview.agents.map(({ online, doing, activity, held }) => [online, doing, activity, held])]);
  // A request can lapse without any news. In a flood of mail, the server gets a rest.
  const now = Date.now();
  const isFresh = now - loaded.at < (news === loaded.news ? minute : 10 * loaded.took);
  if (isLoading || isFresh) return;
  isLoading = true;
  try {
    const since = Math.max(Math.min(look().since, now - day), now - 30 * day);
    jobs = await call("jobs", { since: new Date(since) }, { patience: 60_000 });
    loaded = { news, at: Date.now(), took: Date.now() - now };
    if (view.screen === "jobs" && !document.hidden) noteLook();
    draw();
  } catch (error) {
    if (error.status) tellError(error);
  }
  isLoading = false;
}

function draw() {
  const { open = [], closed = [], unlisted } = jobs ?? {};
  const { since } = look();
  const state = stateOf(open, closed, since, overview.agents, overview.mail, overview.held_up, overview.stalls, agentsWithDialogs(), isPaired());
  if (state !== drawn) {
    drawWaiting(open, closed);
    drawOpen(open, unlisted);
    drawClosed(closed.filter(({ to }) => to !== "human"), since);
    drawTally();
  }
  drawn = state;
  $("jobs").ariaBusy = String(!jobs);
  if (view.screen === "jobs" && (view.agent || view.request)) markCard();
}

function section(name, cards, count = cards.length) {
  refill($(name).querySelector(".cards"), cards);
  $(name).querySelector(".count").textContent = count || "";
}

// drawTally sums up the sections below the first, which a small screen does not show, and leads to each.
function drawTally() {
  const part = (label, id, kind) => {
    const count = kind ? $(id).querySelectorAll(":scope > .cards > " + kind).length : Number($(id).querySelector(".count").textContent);
    return count > 0 && button(kind ?? "." + id, { name: label, onclick: () => $(id).scrollIntoView() }, `${count} ${label}`);
  };
  refill($("tally"), part("stuck", "stuck"), part("under way", "under-way"), part("failed", "ended", ".failed"), part("done", "ended", ".answered"));
}

function drawWaiting(open, closed) {
  const { mail, held_up: heldUp } = overview;
  // The answer to a job is on that job's card.
  const answers = new Set(closed.map(({ answer }) => answer?.id));
  const plain = mail.filter((item) => !isQuestion(item) && !answers.has(item.id)).reverse();
  const asked = new Map([...open, ...closed].map(({ id, text }) => [id, text]));
  const card = (item) => mailCard(item, asked.has(item.reply_to) && startOf(asked.get(item.reply_to)));
  const shownAbove = agentsWithDialogs();
  const others = heldUp.filter(({ name }) => !shownAbove.includes(name));
  const urgent = [...others.map(agentCard), ...mail.filter(isQuestion).map(card)];
  section("waiting", [...urgent, ...plain.slice(0, maxOpenMail).map(card)], shownAbove.length + urgent.length + plain.length);
  fold($("more-mail"), `${plain.length - maxOpenMail} more`, plain.slice(maxOpenMail, 100).map(card));
  offerMarkAll($("read-all"), mail);
}

function fold(details, label, cards) {
  details.hidden = !cards.length;
  details.querySelector("summary").textContent = label;
  refill(details.querySelector("ul"), cards);
}

/** @param {Job[]} open */
function drawOpen(open, unlisted) {
  const agents = new Map(overview.agents.map((agent) => [agent.name, agent]));
  const owedBy = (job) => open.filter(({ id }) => id === job.id).map(({ to }) => to);
  const card = (job) => openCard(job, agents.get(job.to), owedBy(job));
  const ofAgents = open.filter(({ to }) => to !== "human");
  const stuck = ofAgents.filter(({ hindrance }) => hindrance);
  section("stuck", [...overview.stalls.map(stallCard), ...stuck.map(card)], stuck.length || overview.stalls.length);
  section("under-way", ofAgents.filter(({ hindrance }) => !hindrance).map(card));
  $("unlisted").textContent = unlisted ? `${unlisted} more are not listed. “earshot requests --since 30d” has them all.` : "";
}

/**
 * Words how an open job stands.
 * @param {Job} job
 * @param {import("./roster.js").Agent} [agent]
 * @returns {{label: string, why?: string}}
 */
function standingOf({ to, read, hindrance }, agent) {
  const doing = agent ? presence(agent) : "offline";
  if (!hindrance) return { label: read ? doing : "not read yet" };
  if (hindrance === "overdue") return { label: hindrance, why: `${to}: ${doing}.` };
  if (hindrance === "bell held") return { label: hindrance, why: `${to} has not read it, and is not woken.` };
  return { label: hindrance === agent?.activity ? doing : hindrance };
}

const name = (text) => tint(h("bdi.name", {}, text === "human" ? "you" : text), colours.get(text));

function jobCard(job, kind, heading, time, details, actions) {
  const card = h("li.job" + kind, {},
    button(".open", { name: `open ${job.to} ${job.id}`, title: "Open the thread", onclick: () => openThread(job.answer?.id ?? job.id) },
      h("span.who", {}, name(job.to), heading, h("span.age", {}, time)),
      h("span.asked", {}, h("span.for", {}, "for ", name(job.from), ": "), h("bdi", {}, startOf(job.text))),
      details,
    ),
    actions,
  );
  Object.assign(card.dataset, { request: job.id, agent: job.to });
  return card;
}

// The server gives 200 bytes of a text.
const startOf = (text) => excerpt(text, new Blob([text]).size > 196 && !text.endsWith("…"));

function openCard(job, agent, owedBy) {
  const { label, why } = standingOf(job, agent);
  const actions = h("div.card-actions", {}, interruption(agent), withdrawal({ id: job.id, owed_by: owedBy }));
  actions.classList.toggle("small", actions.children.length === 1 && owedBy.length === 1);
  const kind = job.hindrance ? ".stuck" : label.startsWith("working") ? ".working" : "";
  const notes = [why, job.due && `${job.overdue ? "Was due" : "Due"} at ${clockTime(job.due)}.`].filter(Boolean).join(" ");
  return jobCard(job, kind, h("span.kind", {}, label), "asked " + clockTime(job.time), notes && h("span.why", {}, notes), actions);
}

function drawClosed(closed, since) {
  const unread = new Set(overview.mail.map(({ id }) => id));
  const isNews = (job) => Date.parse(job.closed) >= since || unread.has(job.answer?.id);
  const card = (job) => jobCard(job, "." + job.state,
    h("span.kind", {}, job.state === "answered" ? "done" : job.state),
    clockTime(job.closed),
    job.answer && h("bdi.answer", {}, startOf(job.answer.text)),
    unread.has(job.answer?.id) && markButton(job.answer.id),
  );
  const news = closed.filter(isNews).toSorted((a, b) => (b.state === "failed") - (a.state === "failed"));
  const earlier = closed.filter((job) => !isNews(job));
  section("ended", news.map(card));
  fold($("earlier"), `${earlier.length} earlier`, earlier.map(card));
  $("seen").hidden = !news.some((job) => Date.parse(job.closed) >= since);
}

// markCard marks the card that the address names, and goes to it once the jobs are known to be fresh.
function markCard() {
  const card = [...$("jobs").querySelectorAll("[data-agent], [data-request]")]
    .find(({ dataset }) => (view.request ? dataset.request === view.request : dataset.agent === view.agent));
  card?.classList.add("marked");
  if (!pointAt || !loaded.at) return;
  pointAt = false;
  // A further step in the history would make Back lead here, and on again.
  if (!card && view.request) location.replace("#" + new URLSearchParams({ message: view.request }));
  card?.closest("details")?.setAttribute("open", "");
  card?.scrollIntoView({ block: "nearest" });
}

// A tap on the open tab leads to the top, where new dialogs and questions are. It listens before the tab changes the view.
$("tabs").addEventListener("click", ({ target }) => target.closest("[value=jobs]") && view.screen === "jobs" && $("jobs").scrollTo(0, 0), { capture: true });

$("seen").onclick = () => {
  noteLook(Date.parse(jobs.now));
  draw();
};

onView((next) => {
  view = next;
  pointAt = !isReturn();
  loaded.at = 0;
});

onRedaction(() => {
  for (const job of [...(jobs?.open ?? []), ...(jobs?.closed ?? [])]) [job, job.answer].forEach(scrubbed);
  drawn = null;
  if (overview) queueMicrotask(draw);
});
