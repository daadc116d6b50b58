// Follows the server's feed, and hands what it brings to the parts of the page.
import { call, explain } from "./api.js";
import { showBell, showExceptions, watchSwitch } from "./bells.js";
import { cancelReply, focusForm, hasText, offerReply } from "./compose.js";
import { dropDialogsUnlessPaired, showDialogs } from "./dialogs.js";
import { $, fill, h } from "./dom.js";
import { focusSearch, noteProject } from "./filters.js";
import { showInterruption } from "./interrupt.js";
import { showJobs } from "./jobs.js";
import { answer, countCalls, showNeeds } from "./needs.js";
import { notify, showInTab } from "./notify.js";
import { onRedaction, redact, scrubbed } from "./redaction.js";
import { showRoster } from "./roster.js";
import { atBottom } from "./scroll.js";
import { Timeline } from "./timeline.js";
import { changeView, onView, openView, savePlaceSoon, showAll, showPresent, showScreen } from "./view.js";

// A page that is left open starts afresh at this many entries, so that it never grows slow.
const maxShown = 3000;

let timeline;
let overview; // the roster, and what needs the person
let cursor = ""; // the page's place in the feed, which outlives any fault, so that nothing is missed

// The past is read only once the feed has a place, or there would be a gap. The timeline drops what comes twice.
const loadPast = () => cursor && isReading() && timeline.fill();
const isReading = () => timeline.view.screen === "messages" && !timeline.view.message;

onView((view, place) => {
  timeline?.close();
  timeline = new Timeline(view, place, view.thread && offerReply);
  showOverview();
  loadPast();
  if (view.message) followLink(view.message);
});

// followLink opens the message that an alert has linked to. If that fails, the thread says why.
async function followLink(id) {
  const linked = timeline;
  const item = await call("message", { id }).catch(() => null);
  if (linked !== timeline) return;
  if (item) answer(item);
  else changeView({ thread: id });
}

onRedaction((id) => {
  timeline.redact(id);
  overview?.mail.forEach(scrubbed);
  for (const agent of overview?.agents ?? []) agent.owed?.forEach(scrubbed);
});

function showOverview() {
  if (!overview) return;
  Object.keys(overview.projects).forEach((name) => noteProject(name));
  showNeeds(overview, timeline.view);
  showRoster(overview, timeline.view);
  showJobs(overview, cursor);
  showExceptions(overview.agents);
  const chosen = overview.agents.find(({ name }) => name === timeline.view.agent);
  showBell(chosen);
  showInterruption(chosen);
  showDialogs(overview).then((hasAsked) => hasAsked && showJobs(overview, cursor));
}

function showConnection(error) {
  dropDialogsUnlessPaired();
  showInTab(overview ? countCalls(overview) : 0, !error);
  const state = !error ? "Live" : error.status && error.status !== 401 ? "Trouble" : "Offline";
  const notice = !error ? "" : error.status ? explain(error) : "Disconnected: is “earshot serve” running? This page keeps trying, and will catch up.";
  if ($("status").textContent !== state) $("status").textContent = state;
  document.body.dataset.status = state;
  if ($("notice").dataset.text === notice) return;
  $("notice").dataset.text = notice;
  $("notice").hidden = !error;
  if (error?.status === 401) fill($("notice"), notice + " ", h("a", { href: "?token=" + location.hash }, "Enter the token"));
  else fill($("notice"), notice);
}

async function readFeed() {
  const asking = timeline;
  const showPaused = watchSwitch();
  const news = await call("feed", { ...asking.selection, cursor, digest: overview?.digest });
  showPaused(news.paused);
  if (news.overview) overview = { ...news.overview, digest: news.digest };
  news.redacted?.forEach(redact);
  notify(overview);
  // The items of a view that was left meanwhile are the wrong ones, so the next call starts from the same place.
  if (asking === timeline || !cursor) {
    cursor = news.cursor;
    if (isReading()) timeline.append(news.items.map(scrubbed));
    if (news.recheck) timeline.changes++;
  }
  showOverview();
  loadPast();
  await timeline.updateHeaders();
  if (timeline.shown.size > maxShown && news.items.length && atBottom()) showPresent();
}

async function follow() {
  for (;;) {
    try {
      await readFeed();
      showConnection();
    } catch (error) {
      showConnection(error);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

$("further").onclick = () => timeline.goOn();
$("scroller").addEventListener("scroll", () => {
  if (isReading() && !timeline.wantedPlace) savePlaceSoon();
  loadPast();
});

// leaveForm undoes one thing at a time.
function leaveForm() {
  if (cancelReply()) return;
  $(isReading() ? "scroller" : "jobs").focus();
  if (!hasText() && isReading()) showAll();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typed = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape" && event.target.closest("footer")) leaveForm();
  else if (event.key === "Escape") showAll();
  else if (event.key === "/" && !typed) focusSearch();
  else if (event.key === "j" && !typed) showScreen("jobs");
  else if (event.key === "c" && !typed) focusForm();
  else return;
  event.preventDefault();
};

openView();
follow();
