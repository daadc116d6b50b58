// Follows the server's feed for the current view, and wires up the controls.
import { call } from "./api.js";
import { focusForm, suggest } from "./compose.js";
import { $, h } from "./dom.js";
import { noteProject, showRoster } from "./roster.js";
import { atBottom, Timeline, toBottom } from "./timeline.js";
import { changeView, currentView, showAll } from "./view.js";

// A page that is left open starts afresh at this many entries, so that it never grows slow.
const maxShown = 3000;
// The server answers a feed request within a second, so this much silence means that it hangs.
const patience = 8000;

let timeline;
let following = new AbortController();
let flips = 0; // odd while the switch is on its way to the server
let pinned; // at the bottom, where it stays when the window or the form changes size

function showConnection(error) {
  const state = !error ? "Live" : error.status && error.status !== 401 ? "Trouble" : "Offline";
  if ($("status").textContent !== state) $("status").textContent = document.body.dataset.status = state;
  document.title = error ? "earshot (disconnected)" : "earshot";
  const notice = !error ? "" : error.status ? error.message : "Disconnected: is “earshot serve” running? This page keeps trying, and will catch up.";
  if ($("notice").textContent !== notice) Object.assign($("notice"), { hidden: !error, textContent: notice });
}

function showFilters(view) {
  const chip = (label, key) => view[key] && h("button.chip", { type: "button", title: "Remove this filter", onclick: () => changeView({ [key]: "" }) }, h("span", {}, label));
  const chips = [chip(view.agent, "agent"), chip("One thread", "thread")].filter(Boolean);
  $("chips").replaceChildren(...(chips.length ? chips : [h("h2", {}, "Everyone")]));
  noteProject(view.project);
  $("project").value = view.project;
  if ($("search").value.trim() !== view.search) $("search").value = view.search;
  suggest(view);
}

// follow takes its place in the feed before it reads the past, and the timeline
// drops what comes twice. The place outlives any fault, so nothing is missed.
async function follow() {
  following.abort();
  const { signal } = (following = new AbortController());
  const view = currentView();
  const own = (timeline = new Timeline(view, signal));
  showFilters(view);
  pinned = true;
  for (let cursor = ""; !signal.aborted; ) {
    try {
      const flipsBefore = flips;
      const news = await call("feed", { ...view, cursor }, AbortSignal.any([signal, AbortSignal.timeout(patience)]));
      signal.throwIfAborted();
      showRoster(news.agents, view);
      if (flips === flipsBefore && flips % 2 === 0) $("bells").checked = !news.paused;
      own.append(news.items);
      if (news.recheck) own.changes++;
      cursor = news.cursor;
      own.placed = true;
      if ($("further").hidden) await own.fill();
      await own.updateHeaders();
      showConnection();
      if (own.shown.size > maxShown && news.items.length && atBottom()) follow();
    } catch (error) {
      if (signal.aborted) return;
      showConnection(error);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

// If this fails, the feed's loop says why and tries again.
const fill = () => timeline.fill().catch(() => {});

$("further").onclick = () => {
  $("further").hidden = true;
  fill();
};
$("scroller").onscroll = () => {
  if ((pinned = atBottom())) timeline.seen();
  if ($("further").hidden) fill();
};
$("unseen").onclick = toBottom;
new ResizeObserver(() => pinned && toBottom()).observe($("scroller"));

let typing;
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => changeView({ search: $("search").value.trim() }), 200);
};
$("project").onchange = () => changeView({ project: $("project").value });

let flipping = Promise.resolve();
$("bells").onchange = () => {
  const paused = !$("bells").checked;
  flipping = flipping.then(async () => {
    flips++;
    await call("pause", { paused }).catch((error) => {
      $("bells").checked = paused;
      $("outcome").replaceChildren(h("span.failure", {}, "The bells are as they were: " + error.message));
    });
    flips++;
  });
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typed = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape" && event.target.closest("footer")) $("scroller").focus();
  else if (event.key === "Escape") showAll();
  else if (event.key === "/" && !typed) $("search").select();
  else if (event.key === "c" && !typed) focusForm();
  else return;
  event.preventDefault();
};

addEventListener("hashchange", follow);
follow();
