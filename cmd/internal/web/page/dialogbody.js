// Draws what a dialog asks, whole and as written: no Markdown. The server has spelled out all that is invisible.
import { h } from "./dom.js";

/**
 * @typedef {object} Dialog
 * @property {string} id Changes with anything else in it
 * @property {"command" | "diff" | "question" | "plan" | "tool"} kind
 * @property {string} tool
 * @property {string} [folder]
 * @property {string} [content]
 * @property {string[]} [details]
 * @property {Question[]} [questions]
 * @property {string} [unanswerable] Why only its terminal can answer it
 * @property {string} [on_allow] What that answer does besides
 * @property {string} [on_refuse]
 *
 * @typedef {{text: string, choices?: {label: string, description?: string}[], multiple?: boolean, only_choices?: boolean}} Question
 * @typedef {{choices: number[], text: string}} Reply
 */

// The lines past these share one element, since a phone would take seconds to set each apart.
const maxLines = 5000;

// Nothing of a dialog is to be remembered, or sent to a spelling service.
export const privateField = (properties) => h("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });

/** @param {Dialog} dialog */
export const dialogBody = ({ id, kind, tool, folder, content, details = [], questions = [], unanswerable }) => [
  h("p.origin", {}, h("b", {}, tool), folder && [" in ", h("span", {}, folder)]),
  content && contentOf(kind, content),
  details.map((detail) => h("p.detail", {}, detail)),
  questions.map((question, i) => questionOf(question, `${id}-${i}`, Boolean(unanswerable))),
];

// Each line is set apart, so that a long one that wraps cannot pass for two.
function contentOf(kind, content) {
  const lines = content.replace(/\n$/, "").split("\n");
  const rest = lines.splice(maxLines);
  const element = h(`div.content.of-${kind}`, {}, lines.map((line) => h("div" + (kind === "diff" ? diffClass(line) : ""), {}, line)));
  if (rest.length) element.append(h("div.rest", {}, rest.join("\n")));
  element.style.setProperty("--digits", String(lines.length).length);
  return element;
}

const diffClass = (line) => ({ "+": ".diff.added", "-": ".diff.removed", "@": ".diff.hunk", F: ".diff.file" })[line[0]] ?? "";

/** @param {Question} question */
function questionOf({ text, choices = [], multiple, only_choices: onlyChoices }, name, disabled) {
  const boxes = choices.map((_, value) => h("input", { type: multiple ? "checkbox" : "radio", name, value, disabled, autocomplete: "off" }));
  const prompt = choices.length ? "Or your own answer" : "Your answer";
  const own = !onlyChoices && !disabled && privateField({ placeholder: prompt, ariaLabel: prompt });
  const element = h("fieldset", {},
    h("legend", {}, text),
    choices.map(({ label, description }, i) => h("label", {}, boxes[i], h("span", {}, h("b", {}, label), description && h("small", {}, description)))),
    own,
  );
  // A reply is choices or a text. A text that a choice has replaced stays, greyed, in case that was a slip.
  element.oninput = ({ target }) => target === own && boxes.forEach((box) => (box.checked = false));
  return element;
}

/** @returns {Reply[]} */
export const repliesIn = (body) => [...body.querySelectorAll("fieldset")].map((question) => {
  const choices = [...question.querySelectorAll(":checked")].map(({ value }) => Number(value));
  return { choices, text: choices.length ? "" : (question.querySelector("[type=text]")?.value.trim() ?? "") };
});
