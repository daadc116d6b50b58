// What is shown lives in the address, and the reader's place in the browser's history, so that reloading and going back keep both.
// Alerts link to #message=ID, #view=jobs, #view=jobs&agent=NAME and #view=jobs&request=ID.
import { isSmall } from "./dom.js";
import { wordsOf } from "./matches.js";
import { currentPlace } from "./scroll.js";

/**
 * @typedef {object} View
 * @property {"jobs" | "messages" | "agents"} screen
 * @property {string} agent Keeps to an agent's mail or, among the jobs, points at its card
 * @property {string} request Points at a job's card
 * @property {string} project
 * @property {string} search
 * @property {string} thread
 * @property {string} at The id at which the messages open, in place of the present
 * @property {string} message A link's message, until its thread is known
 */

const noFilters = { agent: "", request: "", project: "", search: "", thread: "", at: "", message: "" };
const listeners = [];
let shown;
let saving;

/**
 * An address may be typed by hand, so names and ids are put into their one spelling.
 * @returns {View}
 */
export function currentView() {
  const written = new URLSearchParams(location.hash.slice(1));
  const field = (key) => (written.get(key) ?? "").trim();
  const name = (key) => field(key).normalize().toLowerCase().replace(/^@/, "").replace(/\s+/g, "-");
  const id = (key) => (field(key).length === 26 ? field(key).toUpperCase() : field(key));
  const filters = { agent: name("agent"), request: id("request"), project: name("project"), search: field("search"), thread: id("thread"), at: id("at"), message: id("message") };
  const screen = ["jobs", "messages", "agents"].find((screen) => screen === name("view"));
  // A large screen always shows the agents.
  return { screen: screen === "agents" && !isSmall() ? "messages" : (screen ?? impliedScreen(filters)), ...filters };
}

const impliedScreen = (filters) => (isSmall() && !Object.values(filters).some(Boolean) ? "jobs" : "messages");

function addressOf({ screen, ...filters }) {
  const fields = { view: screen === "messages" && Object.values(filters).some(Boolean) ? "" : screen, ...filters };
  return "#" + new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
}

/** What the server needs to know of a view. */
export const selectionOf = ({ agent, project, thread, search }) => ({ agent, project, thread, words: wordsOf(search) });

/** Tells a listener of every new view, and of the place at which to open it. */
export const onView = (listener) => listeners.push(listener);

export function openView() {
  clearTimeout(saving);
  shown = currentView();
  const place = history.state ? history.state.place : shown.at && markedAt(shown.at);
  for (const listener of listeners) listener(shown, place);
}

const markedAt = (id) => ({ id, offset: 120, marked: true });

// changeView goes to the messages, unless the changes name another screen.
export function changeView(changes, place) {
  const view = { ...shown, ...(shown.screen === "jobs" && noFilters), screen: "messages", at: "", message: "", ...changes };
  if (addressOf(view) === addressOf(shown) && !place) return;
  // Typing is one step in the history, and so is a link with what it leads to.
  if ((shown.search && changes.search) || shown.message) {
    history.replaceState({ place }, "", addressOf(view));
  } else {
    savePlace();
    history.pushState({ place }, "", addressOf(view));
  }
  openView();
}

export const showScreen = (screen) => changeView({ ...noFilters, screen });
/** Points at the card of an agent or a request. */
export const showAmongJobs = (card) => changeView({ ...noFilters, screen: "jobs", ...card });
export const showAll = () => showScreen("messages");
export const showThread = (item) => changeView({ ...noFilters, thread: item.thread || item.id }, markedAt(item.id));
/** Shows all that was said before and after a message. */
export const showAround = ({ id }) => changeView({ ...noFilters, at: id }, markedAt(id));

/** Shows what was said from a time on. An id starts with its time, as ten digits in base 32. */
export function showFrom(time) {
  const digits = [...Math.max(0, time).toString(32).padStart(10, "0")].map((digit) => "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[parseInt(digit, 32)]);
  const at = digits.join("").padEnd(26, "0");
  changeView({ thread: "", at }, { id: at, offset: 50 });
}

export function showPresent() {
  history.replaceState({ place: null }, "", addressOf({ ...shown, at: "" }));
  openView();
}

const savePlace = () => history.replaceState({ place: currentPlace(), wasSeen: true }, "");

/** Whether the reader has come back to this view, and so is not to be led to its card again. */
export const isReturn = () => Boolean(history.state?.wasSeen);

// savePlaceSoon waits for scrolling to rest, since browsers limit how often the history may change.
export function savePlaceSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, 150);
}

addEventListener("popstate", openView);
