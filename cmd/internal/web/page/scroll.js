// Where the reader is in the timeline.
import { $ } from "./dom.js";

const scroller = $("scroller");
let pinned = true; // at the bottom, where it stays when the window or the form changes size
let unseen = 0;
let leavePast = null; // set while the timeline ends before the present: how to get there

const toEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
export const atBottom = () => !leavePast && toEnd() < 40;
export const nearTop = () => scroller.scrollTop < 600;
export const nearBottom = () => toEnd() < 600;

/** Says that the timeline ends in the past, which a function leaves, or with null that it reaches the present. */
export const setPast = (leave) => (leavePast = leave);

function toBottom() {
  scroller.scrollTop = scroller.scrollHeight;
  showPosition();
}

export const toLatest = () => (leavePast ?? toBottom)();

const offsetOf = (article) => article.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

// topArticle finds the first article in sight, by bisection.
function topArticle() {
  const articles = $("timeline").children;
  let low = 0;
  let high = articles.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (offsetOf(articles[middle]) + articles[middle].offsetHeight > 0) high = middle;
    else low = middle + 1;
  }
  return articles[low];
}

// A place is a message's id and its distance from the top. At the bottom there is none.
export function currentPlace() {
  const article = topArticle();
  return article && !atBottom() ? { id: article.dataset.id, offset: offsetOf(article) } : null;
}

export function goTo(article, { offset, marked }) {
  // A long text may have been folded again since.
  const distance = offsetOf(article) - (offset + article.offsetHeight > 0 ? offset : 0);
  if (distance) scroller.scrollTop += distance; // even a move by nothing would stop a scroll that is under way
  if (marked) article.classList.add("marked");
  showPosition();
}

// keepingPlace makes a change to the timeline that must not move what the reader sees.
export function keepingPlace(change) {
  const place = currentPlace();
  change();
  if (place) goTo($("m-" + place.id), place);
  else if (!leavePast) toBottom();
}

export function noteUnseen(count) {
  unseen += count;
  showPosition();
}

export function showPosition() {
  pinned = atBottom();
  if (pinned) unseen = 0;
  Object.assign($("unseen"), { hidden: pinned, textContent: unseen ? unseen + " new ↓" : "Latest ↓" });
  $("unseen").classList.toggle("news", unseen > 0);

  const article = topArticle();
  const dividerInSight = article?.classList.contains("new-day") && offsetOf(article) > 20;
  const isToday = new Date(article?.querySelector("time").dateTime).toDateString() === new Date().toDateString();
  Object.assign($("day"), { hidden: !article || dividerInSight || isToday, textContent: article?.dataset.day ?? "" });
}

scroller.addEventListener("scroll", showPosition);
$("unseen").onclick = toLatest;
new ResizeObserver(() => pinned && toBottom()).observe(scroller);
