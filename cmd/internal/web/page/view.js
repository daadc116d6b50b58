// The filters live in the address, and the reader's place in the browser's history, so that reloading and going back keep both.
import { currentPlace } from "./scroll.js";

const noFilters = { agent: "", project: "", search: "", thread: "" };
const listeners = [];
let shown;
let saving;

// An address may be typed by hand, so names and ids are put into their one spelling.
export function currentView() {
  const written = new URLSearchParams(location.hash.slice(1));
  const field = (key) => (written.get(key) ?? "").trim();
  const name = (key) => field(key).normalize().toLowerCase().replace(/^@/, "").replace(/\s+/g, "-");
  const thread = field("thread");
  return { agent: name("agent"), project: name("project"), search: field("search"), thread: thread.length === 26 ? thread.toUpperCase() : thread };
}

// onView tells a listener of every new view, and of the place at which to open it.
export const onView = (listener) => listeners.push(listener);

export function openView() {
  clearTimeout(saving);
  shown = currentView();
  for (const listener of listeners) listener(shown, history.state?.place);
}

export function changeView(changes, place) {
  const view = { ...shown, ...changes };
  if (JSON.stringify(view) === JSON.stringify(shown)) return;
  const address = "#" + new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  if (shown.search && changes.search) {
    history.replaceState(null, "", address); // typing is one step in the history
  } else {
    savePlace();
    history.pushState({ place }, "", address);
  }
  openView();
}

export const showAll = () => changeView(noFilters);
export const showThread = (item) => changeView({ ...noFilters, thread: item.thread || item.id }, { id: item.id, offset: 60, marked: true });

const savePlace = () => history.replaceState({ place: currentPlace() }, "");

// savePlaceSoon waits for scrolling to rest, since browsers limit how often the history may change.
export function savePlaceSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, 150);
}

addEventListener("popstate", openView);
