import { $, avatar, h, tint } from "./dom.js";
import { changeView } from "./view.js";

export const colours = new Map();
export const projectOf = new Map();
let drawn;

function presence(agent) {
  if (agent.online) return agent.doing;
  if (agent.name === "human") return "you";
  if (!agent.last_seen) return "never seen";
  const minutes = Math.max(1, Math.round((Date.now() - new Date(agent.last_seen)) / 60000));
  if (minutes < 60) return `seen ${minutes} min ago`;
  return minutes < 48 * 60 ? `seen ${Math.round(minutes / 60)} h ago` : `seen ${Math.round(minutes / 1440)} days ago`;
}

function waking(agent) {
  if (agent.name === "human" || !agent.online) return "";
  if (agent.held) return agent.held.startsWith("paused") ? "bell paused" : "bell held";
  return agent.wake === "none" ? "no bell" : agent.wake;
}

function row(agent, chosen) {
  const button = h("button.agent", {
    type: "button",
    name: agent.name,
    title: [agent.about, agent.held, agent.cli, agent.cwd, agent.groups.map((group) => "group:" + group).join(" ")].filter(Boolean).join("\n"),
    ariaPressed: String(chosen),
    onclick: () => changeView({ agent: chosen ? "" : agent.name, thread: "" }),
  },
    avatar(agent.name),
    h("span.name", {}, agent.name),
    agent.unread > 0 && h("span.unread", { ariaLabel: agent.unread + " unread" }, agent.unread >= 1000 ? "1000+" : String(agent.unread)),
    h("span.state", {},
      h(agent.activity === "blocked" ? "span.warning" : "span", {}, agent.presence),
      agent.owes > 0 && " · owes " + agent.owes,
      waking(agent) && " · ",
      h(agent.held ? "span.warning" : "span", {}, waking(agent)),
    ),
    agent.project && h("span.place", {}, agent.project, agent.branch && " · " + agent.branch),
    agent.about && h("span.about", {}, agent.about),
  );
  button.dataset.presence = agent.online || agent.name === "human" ? agent.presence : "away";
  return tint(h("li", {}, button), agent.colour);
}

// showRoster leaves the page alone unless something that it shows has changed.
export function showRoster(everyone, view) {
  everyone = everyone.map((agent) => ({ ...agent, presence: presence(agent), last_seen: null }));
  const state = JSON.stringify([everyone, view]);
  if (state === drawn) return;
  drawn = state;

  for (const agent of everyone) {
    colours.set(agent.name, agent.colour);
    projectOf.set(agent.name, agent.project);
    noteProject(agent.project);
  }
  const agents = everyone.filter((agent) => !view.project || agent.project === view.project || agent.name === "human");
  const focused = $("roster").contains(document.activeElement) && document.activeElement.name;
  $("roster").replaceChildren(...agents.map((agent) => row(agent, agent.name === view.agent)));
  [...$("roster").querySelectorAll("button")].find((button) => button.name === focused)?.focus();
  if (!agents.length) $("roster").append(h("li.nobody", {}, "Nobody is here yet."));
  $("census").textContent = agents.filter((agent) => agent.online).length + " online";

  const groups = new Set(everyone.flatMap((agent) => agent.groups).map((group) => "group:" + group));
  $("addresses").replaceChildren(...[...everyone.map((agent) => agent.name), ...groups, "*"].map((value) => h("option", { value })));
}

const projects = new Set([""]);

// noteProject offers a project in the filter and in the ping form.
export function noteProject(name = "") {
  if (projects.has(name)) return;
  projects.add(name);
  $("project").append(h("option", { value: name }, name));
  $("projects").append(h("option", { value: name }));
}
