// The switch for all bells, and the button for the bell of the agent that is shown.
import { $ } from "./dom.js";
import { act } from "./outcome.js";

let isPaused = false; // as the server last said
let flips = 0; // odd while the switch is on its way to the server
let flipping = Promise.resolve();

// watchSwitch is called before the server is asked, and its result with the answer. A flip in between is newer than that.
export function watchSwitch() {
  const before = flips;
  return (paused) => {
    isPaused = paused;
    if (flips === before && flips % 2 === 0) $("bells").checked = !paused;
  };
}

$("bells").onchange = () => {
  const paused = !$("bells").checked;
  showExceptions([]);
  flipping = flipping.then(async () => {
    flips++;
    const worked = await act("pause", { paused });
    if (!worked) $("bells").checked = paused;
    flips++;
  });
};

/** While the switch is off, it names the agents that were resumed one by one, and so can be woken. */
export function showExceptions(agents) {
  const awake = agents.filter(({ name, held }) => !held && name !== "human" && !name.includes("@")).map(({ name }) => name);
  const names = isPaused && !$("bells").checked ? awake : [];
  $("bells").classList.toggle("partly", names.length > 0);
  $("bells-state").textContent = names.length ? " off, but not for " + names.join(", ") : $("bells").checked ? "" : " off";
}

export function showBell(agent) {
  // Another machine's bells are paused there.
  $("bell").hidden = !agent || agent.name === "human" || agent.name.includes("@");
  $("bell").textContent = agent?.held ? "Resume bell" : "Pause bell";
  $("bell").onclick = () => act("pause", { name: agent.name, paused: !agent.held });
}
