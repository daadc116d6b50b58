// Calls a person who is looking elsewhere: by the tab's title and icon and, if allowed, a notification.
import { $, inert } from "./dom.js";
import { excerpt } from "./markdown.js";
import { answer, troubleOf } from "./needs.js";
import { onRedaction } from "./redaction.js";
import { showAmongJobs } from "./view.js";

// Of a burst, only the last few are worth a notification.
const maxAtOnce = 3;

const open = new Map(); // notifications, by the key of their call
let known; // the keys of the calls so far; unset until the first overview, which is no news

export function showInTab(count, connected) {
  const title = (count ? `(${count}) ` : "") + (connected ? "earshot" : "earshot (disconnected)");
  if (document.title === title) return;
  document.title = title;
  $("icon").href = count ? "icon-needed.svg" : "icon.svg";
}

/** @param {import("./needs.js").Overview} overview */
export function notify({ mail, held_up: heldUp, stalls }) {
  const calling = (needs) => needs.filter((need) => need.calling);
  const calls = [
    ...calling(mail).map((item) => ({ key: item.id, title: titleOf(item), body: () => excerpt(item.text, item.bytes > 0), go: () => answer(item) })),
    ...calling(heldUp).map((agent) => ({
      key: agent.name + " " + agent.activity_since, title: `${agent.name} is ${agent.activity}`, body: () => troubleOf(agent), go: () => showAmongJobs({ agent: agent.name }),
    })),
    ...calling(stalls).map(({ id, text }) => ({ key: "stall " + id, title: "Work has stalled", body: () => text, go: () => showAmongJobs({ request: id }) })),
  ];
  const fresh = calls.filter(({ key }) => known && !known.has(key));
  known = new Set(calls.map(({ key }) => key));
  for (const key of open.keys()) {
    if (!known.has(key)) close(key);
  }
  if (globalThis.Notification?.permission === "granted") fresh.slice(-maxAtOnce).forEach(show);
}

function show({ key, title, body, go }) {
  try {
    // With a tag, several open pages make one notification.
    open.set(key, new Notification(title, { body: inert(body()), tag: key, icon: "icon.svg" }));
  } catch {
    return; // browsers on Android take notifications only from a service worker
  }
  open.get(key).onclick = () => {
    focus();
    go();
  };
}

function titleOf({ from, notice, expect_reply: isQuestion }) {
  if (notice) return `earshot notice about ${from}`;
  return isQuestion ? `${from} asks you` : `${from} wrote to you`;
}

function close(key) {
  open.get(key)?.close();
  open.delete(key);
}

onRedaction(close);

const offer = () => ($("allow").hidden = globalThis.Notification?.permission !== "default");
$("allow").onclick = () => Notification.requestPermission().then(offer);
offer();
