// Follows the server's feed, and hands what it brings to the parts of the page.
import { call } from "./api.js";
import { showBell, watchSwitch } from "./bells.js";
import { cancelReply, followThread } from "./compose.js";
import { $, fill, h } from "./dom.js";
import { noteProject } from "./filters.js";
import { focusForm } from "./form.js";
import { countCalls, showNeeds } from "./needs.js";
import { notify, showInTab } from "./notify.js";
import "./ping.js";
import { onRedaction, redact, scrubbed } from "./redaction.js";
import { showRoster } from "./roster.js";
import { atBottom } from "./scroll.js";
import { Timeline } from "./timeline.js";
import { onView, openView, savePlaceSoon, showAll } from "./view.js";

// A page that is left open starts afresh at this many entries, so that it never grows slow.
const maxShown = 3000;

let timeline;
let overview; // the roster, and what needs the person
let cursor = ""; // the page's place in the feed, which outlives any fault, so that nothing is missed

// The past is read only once the feed has a place, or there would be a gap. The timeline drops what comes twice.
const loadPast = () => cursor && timeline.fill();

onView((view, place) => {
  timeline?.close();
  timeline = new Timeline(view, place, () => view.thread && followThread(timeline.items()));
  showOverview();
  loadPast();
});

onRedaction((id) => {
  timeline.redact(id);
  overview?.mail.forEach(scrubbed);
  for (const agent of overview?.agents ?? []) agent.owed?.forEach(scrubbed);
});

function showOverview() {
  if (!overview) return;
  Object.keys(overview.projects).forEach((name) => noteProject(name));
  showNeeds(overview);
  showRoster(overview, timeline.view);
  showBell(overview.agents.find(({ name }) => name === timeline.view.agent));
}

function showConnection(error) {
  showInTab(overview ? countCalls(overview) : 0, !error);
  const state = !error ? "Live" : error.status && error.status !== 401 ? "Trouble" : "Offline";
  const notice = !error ? "" : error.status ? error.message : "Disconnected: is “earshot serve” running? This page keeps trying, and will catch up.";
  if ($("status").textContent !== state) $("status").textContent = state;
  document.body.dataset.status = state;
  if ($("notice").dataset.text === notice) return;
  $("notice").dataset.text = notice;
  $("notice").hidden = !error;
  if (error?.status === 401) fill($("notice"), "The token is missing or wrong. ", h("a", { href: "?token=" + location.hash }, "Enter it"));
  else fill($("notice"), notice);
}

async function readFeed() {
  const asking = timeline;
  const showPaused = watchSwitch();
  const news = await call("feed", { ...asking.view, cursor, digest: overview?.digest, fold: true });
  showPaused(news.paused);
  if (news.agents) {
    const { digest, agents, gone, projects, mail, blocked } = news;
    overview = { digest, agents, gone, projects, mail, blocked };
  }
  news.redacted?.forEach(redact);
  notify(overview);
  showOverview();
  // The items of a view that was left meanwhile are the wrong ones, so the next call starts from the same place.
  if (asking === timeline || !cursor) {
    cursor = news.cursor;
    timeline.append(news.items.map(scrubbed));
    if (news.recheck) timeline.changes++;
  }
  loadPast();
  await timeline.updateHeaders();
  if (timeline.shown.size > maxShown && news.items.length && atBottom()) openView();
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
  if (!timeline.wantedPlace) savePlaceSoon();
  loadPast();
});

// leaveForm undoes one thing at a time, and never takes a draft out of sight.
function leaveForm(form) {
  if (cancelReply()) return;
  $("scroller").focus();
  if (!form?.querySelector("textarea").value) showAll();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typed = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape" && event.target.closest("footer")) leaveForm(event.target.form);
  else if (event.key === "Escape") showAll();
  else if (event.key === "/" && !typed) $("search").select();
  else if (event.key === "c" && !typed) focusForm();
  else return;
  event.preventDefault();
};

openView();
follow();
