// The button that ends an agent's turn.
import { call, cliPatience, explain, isPaired } from "./api.js";
import { confirmButton } from "./confirm.js";
import { $, fill } from "./dom.js";
import { tell, tellBriefly, tellFailure } from "./outcome.js";

/** @param {{name: string, online: boolean, activity?: string} | undefined} agent */
const mayHaveTurn = (agent) => agent?.online && agent.activity && agent.activity !== "idle" && !agent.name.includes("@");

function interruptButton(name) {
  return confirmButton("Interrupt", { name: "interrupt " + name, title: "End its running turn and that turn's command, and keep the session" }, () => interrupt(name));
}

async function interrupt(name) {
  if (!isPaired()) return tellFailure("Only a paired browser can interrupt. Run “earshot serve --pair”, and open its link here.");
  tell(`Interrupting ${name}…`);
  try {
    const outcome = await call("interrupt", { agent: name }, { patience: cliPatience });
    tellBriefly(outcome.was_working ? `Interrupted ${name}.` : `${name} was not working.`);
  } catch (error) {
    tellFailure(error.status ? `${name} was not interrupted: ${explain(error)}` : `${explain(error)} It is not known whether ${name} was interrupted.`);
  }
}

/** The button for a job's card, if its agent is at work. */
export const interruption = (agent) => isPaired() && mayHaveTurn(agent) && agent.activity === "working" && interruptButton(agent.name);

/** Offers the button above the mail of the agent that is shown. */
export function showInterruption(agent) {
  const name = mayHaveTurn(agent) ? agent.name : "";
  if (name === $("interrupt").dataset.name) return;
  $("interrupt").dataset.name = name;
  fill($("interrupt"), name && interruptButton(name));
}
