// Keeps a card for each dialog of the blocked agents, in a paired browser. No dialog is stored anywhere.
import { call, isPaired } from "./api.js";
import { DialogCard } from "./dialogcard.js";
import { $ } from "./dom.js";
import { onView } from "./view.js";

// A busy feed brings overviews faster than dialogs change.
const askAtMostEvery = 400;

/** @type {Map<string, DialogCard>} by the dialog's id. One that was answered stays until its dialog is no longer listed. */
const cards = new Map();
let askedAt = -Infinity; // Infinity while a call is under way
let pointAt = ""; // the agent that the address names, until its card has been shown

/** Names the agents that have a card here, and so need no other. */
export const agentsWithDialogs = () => [...$("dialogs").children].map(({ dataset }) => dataset.agent);

/**
 * Brings the cards up to date, and reports whether it has asked the server.
 * @param {import("./needs.js").Overview} overview
 */
export async function showDialogs({ held_up: heldUp }) {
  const blocked = heldUp.filter(({ name, activity, online }) => online && activity === "blocked" && !name.includes("@"));
  $("pair-hint").hidden = isPaired() || !blocked.length;
  if (!isPaired() || performance.now() - askedAt < askAtMostEvery || !(blocked.length + cards.size)) return false;
  askedAt = Infinity;
  // Only an agent's own server can say that its dialog has closed.
  const agents = [...new Set([...blocked.map(({ name }) => name), ...[...cards.values()].map(({ agent }) => agent)])];
  const known = [...cards.keys()];
  const answering = agentsBeingAnswered();
  // If this fails, so does the feed, which says why.
  const listed = await call("dialogs", { agents, known }).catch(() => []);
  askedAt = performance.now();
  if (!isPaired() || known.length !== cards.size) return false;
  // An answer that is on its way changes the dialog, which is no news.
  answering.push(...agentsBeingAnswered());
  for (const { agent, dialogs = [], is_silent: isSilent } of listed) {
    if (!isSilent && !answering.includes(agent)) showOf(blocked.find(({ name }) => name === agent) ?? { name: agent }, dialogs);
  }
  pointAtCard();
  return true;
}

const agentsBeingAnswered = () => [...cards.values()].filter(({ state }) => state === "answering").map(({ agent }) => agent);

function showOf(agent, dialogs) {
  for (const [id, card] of cards) {
    if (card.agent !== agent.name || dialogs.some((dialog) => dialog.id === id)) continue;
    card.noteClosed();
    cards.delete(id);
  }
  for (const dialog of dialogs.filter(({ id }) => !cards.has(id))) {
    cards.set(dialog.id, new DialogCard(agent, dialog));
    $("dialogs").append(cards.get(dialog.id).element); // at the end, where it moves no other
  }
}

function pointAtCard() {
  const card = [...$("dialogs").children].find(({ dataset }) => dataset.agent === pointAt);
  if (!card) return;
  pointAt = "";
  card.classList.add("marked");
  card.scrollIntoView({ block: "nearest" });
}

/** Takes every dialog off the page once the pairing has ended. */
export function dropDialogsUnlessPaired() {
  if (isPaired()) return;
  cards.forEach((card) => card.remove());
  cards.clear();
}

onView(({ screen, agent }) => (pointAt = screen === "jobs" ? agent : ""));
