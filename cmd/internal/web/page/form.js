// What the two forms share. What was typed stays until the server has stored it.
import { call, explain } from "./api.js";
import { $, button, fill, h } from "./dom.js";

export const tell = (...parts) => fill($("outcome"), ...parts);
export const tellFailure = (text) => tell(h("span.failure", {}, text));

// act makes a call whose result shows through the feed. It reports whether that worked, and says why not.
export async function act(name, input) {
  try {
    await call(name, input);
    return true;
  } catch (error) {
    tellFailure(explain(error));
    return false;
  }
}

export function setMode(mode) {
  $("modes").querySelector(`[value=${mode}]`).checked = true;
  $("message").hidden = mode !== "message";
  $("ping").hidden = mode !== "ping";
  tell();
}

export function focusForm() {
  const fields = $($("message").hidden ? "ping" : "message").elements;
  (fields.to?.value === "" ? fields.to : (fields.text ?? fields.summary)).focus();
}

// The fields that can name a stranger: a name or a project that no agent has had.
const doubts = {
  to: { unknown: "Nobody has joined as", anyway: "Send anyway" },
  project: { unknown: "No agent works in", anyway: "Ping anyway" },
};

// submits makes a form send, once the person has confirmed any stranger in one of its fields.
// read returns all that is to be sent, and send gets that, whatever has been typed or opened meanwhile.
export function submits(form, field, read, send) {
  async function submit(confirmed) {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    tell(h("span.late", {}, "Waiting for the server…"));
    const input = read();
    let ifSilent = "The server did not answer, and nothing was sent.";
    try {
      const strangers = confirmed ? [] : await call("strangers", { [field]: input[field] });
      ifSilent = "The server did not answer. Once it is back, send again if this is not in the timeline.";
      if (strangers.length) askAbout(strangers, form.elements[field], () => submit(true));
      else await send(input, confirmed);
    } catch (error) {
      tellFailure(error.status ? error.message : ifSilent);
    }
    form.ariaBusy = null;
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(false);
  };
  form.elements[field].addEventListener("input", () => tell()); // what was asked no longer holds
  form.querySelector("textarea").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
}

// askAbout takes only a button for a yes, so that a second Enter confirms nothing.
function askAbout(strangers, field, sendAnyway) {
  const { unknown, anyway } = doubts[field.name];
  const asked = field.value;
  const correct = ({ name, meant }) => {
    const isStranger = (part) => part.trim().toLowerCase().replace(/^@/, "").replace(/\s+/g, "-") === name;
    field.value = field.value.split(",").map((part) => (isStranger(part) ? meant : part.trim())).join(", ");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    focusForm();
  };
  tell(h("span.doubt", {},
    h("span", {}, `${unknown} ${strangers.map(({ name }) => `“${name}”`).join(" or ")}. Nothing was sent.`),
    strangers.map((stranger) => stranger.meant && button("", { onclick: () => correct(stranger) }, `Change to ${stranger.meant}`)),
    button("", { onclick: () => (field.value === asked ? sendAnyway() : tell()) }, anyway),
  ));
}

// withoutSent returns what is left of a text that the person may have added to while it was sent.
export const withoutSent = (text, sent) => (text.startsWith(sent) ? text.slice(sent.length) : text);

// Drafts outlast a reload. They hold what the person typed, and of other messages only ids.
export const loadDraft = (key) => JSON.parse(localStorage.getItem("draft:" + key));

export function storeDraft(key, draft) {
  localStorage.removeItem("draft:" + key);
  try {
    if (draft) localStorage.setItem("draft:" + key, JSON.stringify(draft));
  } catch {
    tellFailure("The browser has no room for this draft, so a reload would lose it.");
  }
}

$("modes").onchange = (event) => setMode(event.target.value);
