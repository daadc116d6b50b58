// One dialog's card, and the person's answer to it. A card never changes what it asks: a changed dialog gets a new one.
import { call, cliPatience, explain } from "./api.js";
import { dialogBody, privateField, repliesIn } from "./dialogbody.js";
import { button, fill, fitHeight, h, tint } from "./dom.js";
import { tell, tellBriefly, tellFailure } from "./outcome.js";
import { Reading } from "./reading.js";

// A closed card keeps its place for this long, so that a tap that is under way lands on nothing else.
const lingers = 1500;
const headings = { command: "wants to run", diff: "wants to edit", question: "asks", plan: "has a plan" };
const gone = "This dialog has closed or changed, so nothing was answered here.";

export class DialogCard {
  /** @type {"open" | "answering" | "closed"} */
  state = "open";
  // Set once an answer has left, whose fate may never be known.
  #hasSent = false;

  /**
   * @param {{name: string, colour: number}} agent
   * @param {import("./dialogbody.js").Dialog} dialog
   */
  constructor(agent, dialog) {
    this.agent = agent.name;
    this.dialog = dialog;
    this.isQuestion = Boolean(dialog.questions);
    const heading = headings[dialog.kind] ?? "wants to use a tool";
    const start = h("header.who", {}, h("bdi.name", {}, agent.name), h("span.kind", {}, heading));
    const end = h("div.end");
    this.body = h("div.body", { tabIndex: 0 }, dialogBody(dialog), end);
    this.more = button(".onward", { hidden: true, onclick: () => this.body.scrollBy(0, this.body.clientHeight * 0.8) }, "More ↓");
    this.reason = privateField({ placeholder: "Reason, if you refuse", ariaLabel: "Reason for refusing", enterKeyHint: "send" });
    this.buttons = { refuse: this.#button("refuse", "Refuse"), allow: this.#button("allow", this.isQuestion ? "Answer" : "Allow once") };
    this.controls = h("div.controls", {}, this.#controls());
    this.element = tint(h("div.dialog", { role: "group", ariaLabel: `${agent.name} ${heading}` }, start, this.body, this.more, this.controls), agent.colour);
    this.element.dataset.agent = agent.name;
    this.reason.addEventListener("keydown", ({ key, isComposing, repeat }) => {
      if (key === "Enter" && !isComposing && !repeat) this.#press("refuse");
    });
    this.reading = new Reading({ card: this.element, start, body: this.body, end, controls: this.controls }, () => this.#showReadiness());
  }

  #controls() {
    const { unanswerable, on_allow: onAllow, on_refuse: onRefuse } = this.dialog;
    if (unanswerable) return h("p.effect", {}, `It cannot be answered here: ${unanswerable}.`);
    return [
      onAllow && h("p.effect", {}, h("b", {}, this.isQuestion ? "If you answer: " : "If you allow: "), onAllow),
      onRefuse && h("p.effect", {}, h("b", {}, "If you refuse: "), onRefuse),
      this.reason,
      Object.values(this.buttons),
    ];
  }

  #button(decision, label) {
    // The focus stays where it is, or a phone's keyboard would close and move the card.
    return button("." + decision, { ariaDisabled: "true", onclick: () => this.#press(decision), onmousedown: (event) => event.preventDefault() }, label);
  }

  #showReadiness() {
    this.more.toggleAttribute("hidden", this.state === "closed" || !this.reading.hasMore);
    for (const [decision, element] of Object.entries(this.buttons)) {
      const isDisabled = String(this.state !== "open" || Boolean(this.reading.obstacle(decision)));
      if (element.ariaDisabled !== isDisabled) element.ariaDisabled = isDisabled;
    }
  }

  #press(decision) {
    if (this.state === "closed") return this.verdict === gone && tellFailure(gone);
    if (this.state === "answering") return;
    const answer = decision === "allow" ? { decision, replies: repliesIn(this.body) } : { decision, reason: this.reason.value.trim() };
    const obstacle = this.reading.judgePress(decision) || (decision === "allow" && this.#flawIn(answer));
    if (obstacle) tellFailure(`Nothing was answered: ${obstacle}.`);
    else this.#send(answer);
  }

  #flawIn({ replies }) {
    if (this.reason.value.trim()) return "a reason is sent only with Refuse, so clear it first";
    return replies.some(({ choices, text }) => !choices.length && !text) && "each question needs a choice or a text";
  }

  async #send(answer) {
    this.state = "answering";
    this.#hasSent = true;
    tell(`Answering ${this.agent}…`);
    try {
      const outcome = await call("answer", { agent: this.agent, dialog: this.dialog.id, ...answer }, { patience: cliPatience });
      if (outcome.is_gone) {
        tellFailure(gone);
        return this.#lose(gone);
      }
      const verdict = outcome.unconfirmed ? `${this.agent}: ${outcome.unconfirmed}.` : this.#success(answer.decision);
      tellBriefly(verdict);
      this.#close(verdict);
    } catch (error) {
      this.state = "open";
      tellFailure(error.status ? `${this.agent}: ${explain(error)}` : `${explain(error)} It is not known whether ${this.agent} got the answer.`);
    }
  }

  #success(decision) {
    if (decision === "refuse") return `Refused ${this.agent}'s ${this.dialog.tool}.`;
    return this.isQuestion ? `Answered ${this.agent}.` : `Allowed ${this.agent}'s ${this.dialog.tool} once.`;
  }

  /** Is for a dialog that the agent no longer has. */
  noteClosed() {
    if (this.state !== "open") return;
    if (this.reading.hasSeenStart && this.element.checkVisibility()) this.#lose(this.#hasSent || this.dialog.unanswerable ? "This dialog has closed." : gone);
    else this.remove();
  }

  // What the person has typed stays until they dismiss it, and so does a field that is taking their keys.
  #lose(verdict) {
    const fields = [...this.element.querySelectorAll("[type=text]")];
    this.#close(verdict, fields.filter((field) => field.value || field === document.activeElement));
  }

  #close(verdict, keptFields = []) {
    const focusedAt = keptFields.indexOf(document.activeElement);
    const kept = keptFields.map((field) => this.#keptText(field));
    this.state = "closed";
    this.verdict = verdict;
    this.body.style.minHeight = this.body.offsetHeight + "px";
    this.element.classList.add("closed");
    fill(this.body, h("p.verdict", { role: "status" }, verdict), kept);
    if (!kept.length) return void setTimeout(() => this.remove(), lingers);
    const header = this.element.querySelector("header");
    new ResizeObserver(() => kept.forEach(fitHeight)).observe(header); // at once, and when a phone is turned
    kept[focusedAt]?.focus({ preventScroll: true });
    // Lower down, it could come to lie under a tap that was meant for an answer.
    header.append(button(".link", { onclick: () => this.remove() }, "Dismiss"));
  }

  // keptText takes a field's place, and shows all of its text.
  #keptText({ value, ariaLabel, selectionStart, selectionEnd }) {
    const area = h("textarea", { rows: 1, autocomplete: "off", spellcheck: false, ariaLabel, value, selectionStart, selectionEnd });
    area.oninput = () => fitHeight(area);
    area.addEventListener("keydown", ({ key }) => key === "Enter" && this.#press("refuse"));
    return area;
  }

  remove() {
    this.state = "closed";
    this.reading.stop();
    this.element.remove();
  }
}
