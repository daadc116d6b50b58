import assert from "node:assert/strict";
import { becomes, open, start, test } from "./browser.mjs";
import { seed } from "./world.mjs";

const steps = Number(process.env.STEPS ?? 100);

test("whatever is clicked and typed, each message goes where the form said, once, and no word is lost", async (t) => {
  const { world, server, ann } = await start(t);
  const agents = { ann, bob: await world.agent("bob"), cat: await world.agent("cat") };
  let state = seed;
  const random = (below) => (state = (state * 48271) % 2147483647) % below;
  const pick = (choices) => choices[random(choices.length)];
  const story = [];

  const asked = [];
  const mail = async () => {
    const [from, reply] = [pick(Object.keys(agents)), pick([undefined, asked.at(-1)])];
    asked.push((await agents[from].call("send", { to: pick(["human", "human", "ann,bob,cat"]), text: `m${asked.length}`, expect_reply: !random(2), reply_to: reply })).id);
  };
  for (let i = 0; i < 4; i++) await mail();
  const tabs = [await open(world, server)];
  tabs.push(await open(world, server, { beside: tabs[0] }));
  let page = tabs[0];
  await page.context().route("**/api/send", async (route) => {
    const fate = Number(route.request().postDataJSON().text.match(/\d+/)[0]) % 5;
    if (route.request().postDataJSON().repeat || fate > 1) return route.continue().catch(() => {});
    if (fate === 0) await route.fetch().catch(() => {}); // it is stored, and its answer is lost
    await route.abort().catch(() => {});
  });

  // form reads what the person sees, once the quote has loaded.
  const form = async () => (await page.waitForFunction(() => {
    const { to, replying, text, request, quiet } = document.forms.message.elements;
    const quote = replying.hidden ? "" : replying.querySelector(".excerpt").textContent;
    return quote !== "…" && { to: to.value, quote, text: text.value, request: request.checked, quiet: quiet.checked };
  }, null, { polling: 5 })).jsonValue();
  // The mouse presses wherever the chosen control is, even if a list has just moved under it.
  const click = async (selector) => {
    const point = await page.evaluate(([selector, n]) => {
      const controls = [...document.querySelectorAll(selector)].filter((control) => control.checkVisibility());
      const control = controls[n % controls.length];
      control?.scrollIntoView({ block: "center" });
      const box = control?.getBoundingClientRect();
      return box && [box.x + box.width / 2, box.y + box.height / 2];
    }, [selector, random(1000)]);
    if (point) await page.mouse.click(...point);
  };

  const words = [];
  const said = new Map(); // by a draft's first word: the form as the person last left it
  const sent = [];
  const change = (step) => async () => {
    await step();
    const now = await form();
    if (now.text) said.set(now.text.split(" ")[0], now);
  };
  const type = change(async () => {
    await page.evaluate(() => {
      const { text } = document.forms.message.elements;
      text.focus();
      text.setSelectionRange(text.value.length, text.value.length);
    });
    words.push(`w${words.length}`);
    await page.keyboard.insertText(words.at(-1) + " ");
  });
  const send = async () => {
    await type();
    const before = await form();
    if (before.to) sent.push(before);
    await page.keyboard.press("Enter");
  };
  const actions = {
    type, type2: type, type3: type, send, send2: send, mail,
    address: change(() => page.to.fill(pick(["ann", "bob", "cat", "ann, cat"]))),
    option: change(() => click(".options .of-message input")),
    unquote: change(() => click("#replying")),
    agent: () => click(".agent"),
    reply: () => click("article [aria-label^=Reply]"),
    card: () => click(".need .open, .job .open"),
    thread: () => click(".thread, .quote, .owed"),
    draft: () => click("#drafts button.label, #drafts .link"),
    screen: () => click("#tabs button, #chips button, #mark-all"),
    back: () => page.evaluate(() => navigation.canGoBack && navigation.back().finished.then(() => {}, () => {})),
    reload: async () => random(3) || (await page.reload(), await page.live()),
    tab: async () => (page = tabs[1 - tabs.indexOf(page)]).evaluate(() => dispatchEvent(new Event("focus"))),
  };

  for (let i = 0; i < steps; i++) {
    story.push(pick(Object.keys(actions)));
    await actions[story.at(-1)]();
    const now = await form();
    const first = now.text.split(" ")[0];
    // Words without a recipient take the first that is chosen.
    if (now.text && !said.get(first).to && !now.quote) said.get(first).to = now.to;
    if (now.text) assert.deepEqual(now, said.get(first), `SEED=${seed}: ${story.join(" ")}`);
  }

  const unconfirmed = page.locator("#drafts li:has(span.label)");
  await becomes(async () => (await click("#drafts .link"), unconfirmed.count()), 0);
  const { history } = world.run("history", "--limit", "1000");
  const textOf = (id) => history.find((message) => message.id === id)?.text.trim() ?? "";
  const arrived = history.filter(({ from, notice }) => from === "human" && !notice)
    .map(({ to, reply_to: parent, text, expect_reply: request = false, quiet = false }) => ({ to, quote: textOf(parent), text, request, quiet }));
  const inOrder = (messages) => messages.toSorted((a, b) => a.text.localeCompare(b.text));
  assert.deepEqual(inOrder(arrived), inOrder(sent));
  assert.ok(sent.some(({ quote }) => quote) && sent.some(({ quote }) => !quote), "too little was sent to show anything");
  const kept = [...arrived.map(({ text }) => text), (await form()).text, ...(await page.drafts())].join(" ").match(/w\d+/g);
  assert.deepEqual(kept.sort(), words.sort());
});
