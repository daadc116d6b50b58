// The list of agents.
import { call } from "./api.js";
import { writeTo } from "./compose.js";
import { $, age, avatar, button, clockTime, fill, h, refill, tint } from "./dom.js";
import { tellError } from "./outcome.js";
import { excerpt } from "./markdown.js";
import { onRedaction, scrubbed } from "./redaction.js";
import { changeView, currentView, showThread } from "./view.js";

/**
 * @typedef {object} Agent An entry of the roster. overview.go has all its fields
 * @property {string} name
 * @property {boolean} online
 * @property {"working" | "idle" | "blocked" | "limited"} [activity]
 * @property {string} [activity_since]
 * @property {string} doing What the panes say of it while it is online
 * @property {string} [limited_until]
 * @property {boolean} [not_up] It was started, and has not joined
 * @property {string} [held] Why its bell is paused or over its budget
 * @property {number} colour
 */

export const colours = new Map();
let drawn;
let gone = []; // the agents that are folded away, once they have been asked for
let goneCount = 0;

/** @param {Agent} agent */
export function presence(agent) {
  if (agent.not_up) return "not up";
  if (agent.online && new Date(agent.limited_until) > Date.now()) return "limited until " + clockTime(agent.limited_until);
  if (agent.online) return [agent.doing, agent.doing !== "listening" && age(agent.activity_since)].filter(Boolean).join(" ");
  if (agent.name === "human") return "you";
  return agent.last_seen ? `seen ${age(agent.last_seen) || "1 min"} ago` : "never seen";
}

function bellTrouble(agent) {
  if (agent.held) return agent.held.startsWith("paused") ? "bell paused" : "bell held";
  return agent.online && agent.name !== "human" && agent.wake === "none" ? "no bell" : "";
}

function choose(name) {
  changeView({ agent: name, thread: "" });
  // The focus stays here, so that the page's keys go on working.
  if (name !== "human") writeTo(name);
}

function row(agent, view) {
  const details = [agent.about, agent.held, agent.wake_note, agent.cli, agent.online && "bell: " + agent.wake, agent.cwd, agent.groups.map((group) => "group:" + group).join(" ")];
  const element = button(".agent", { name: agent.name, title: details.filter(Boolean).join("\n"), ariaPressed: String(agent.name === view.agent && view.screen === "messages"), onclick: () => choose(agent.name) },
    avatar(agent.name),
    h("span.who", {},
      h("span.name", {}, agent.name),
      agent.project && h("span.place", {}, agent.project, agent.branch && " · " + agent.branch),
    ),
    agent.unread > 0 && h("span.unread", { ariaLabel: agent.unread + " unread" }, agent.unread >= 1000 ? "1000+" : String(agent.unread)),
    h("span.state", {},
      h("span.doing", {}, presence(agent)),
      agent.owes > 0 && " · owes " + agent.owes,
      bellTrouble(agent) && [" · ", h(agent.held ? "span.warning" : "span", {}, bellTrouble(agent))],
    ),
    agent.about && h("span.about", {}, agent.about),
  );
  element.dataset.presence = agent.online ? agent.doing : agent.name === "human" ? "you" : "away";
  // What the person owes is under "Needs you".
  return tint(h("li", {}, element, agent.name !== "human" && agent.owed?.map(owedRequest)), agent.colour);
}

export const openThread = (id) => call("message", { id }).then(showThread, tellError);

function owedRequest({ id, from, to, text, overdue }) {
  return button(".owed", { name: to + " " + id, title: `${to} owes ${from} an answer`, onclick: () => openThread(id) }, h("b", {}, `${overdue ? "overdue " : ""}for ${from}: `), h("bdi", {}, excerpt(text)));
}

const inView = (agents, view) => agents.filter((agent) => !view.project || agent.project === view.project || agent.name === "human");

// showRoster leaves the page alone unless something that it shows has changed.
export function showRoster(overview, view) {
  const state = JSON.stringify([overview.agents.map((agent) => ({ ...agent, last_seen: presence(agent) })), overview.gone, view]);
  if (state === drawn) return;
  drawn = state;

  for (const agent of overview.agents) colours.set(agent.name, agent.colour);
  const agents = inView(overview.agents, view);
  refill($("roster"), agents.map((agent) => row(agent, view)), !agents.length && h("li.nobody", {}, "Nobody is here."));
  $("census").textContent = agents.filter((agent) => agent.online).length + " online";

  const groups = new Set(overview.agents.flatMap((agent) => agent.groups).map((group) => "group:" + group));
  const addresses = [...overview.agents.map(({ name }) => name).filter((name) => name !== "human"), ...groups, "*"].sort();
  // A list that is replaced closes under the hand of whoever is picking from it.
  if (String(addresses) !== String([...$("addresses").options].map(({ value }) => value))) {
    fill($("addresses"), addresses.map((value) => h("option", { value })));
  }

  const changed = overview.gone !== goneCount;
  goneCount = overview.gone;
  $("gone").hidden = !goneCount;
  $("gone-count").textContent = `${goneCount} who left earlier`;
  if (changed) loadGone();
  else showGone();
}

async function loadGone() {
  try {
    gone = $("gone").open ? await call("gone", {}) : [];
  } catch (error) {
    tellError(error);
  }
  showGone();
}

function showGone() {
  const view = currentView();
  refill($("gone-list"), inView(gone, view).map((agent) => row(agent, view)));
}

$("gone").ontoggle = loadGone;
onRedaction(() => {
  for (const agent of gone) agent.owed?.forEach(scrubbed);
  showGone();
});
