import assert from "node:assert/strict";
import { becomes, newPage, open, phone, test } from "./browser.mjs";
import { playClaude } from "./claude.mjs";
import { World } from "./world.mjs";

// pair starts a world in which a phone has opened a pairing link, and nothing else.
async function pair(t) {
  const world = new World(t);
  const [server, bob] = await Promise.all([world.serve(), playClaude(world, "bob")]);
  const page = await newPage(world, server, phone);
  const link = world.run("serve", "--pair").pair;
  await page.goto(link);
  await page.live();
  page.card = page.locator(".dialog:not(.closed)");
  // The browser's driver scrolls as it clicks and types. So it presses again if the page says that the card has moved.
  page.answer = async (name) => {
    const button = page.card.getByRole("button", { name, disabled: false });
    do {
      await button.waitFor();
      await button.click();
    } while ((await page.locator("#outcome").textContent()).includes("only just appeared or moved"));
  };
  page.readToEnd = () => page.card.locator(".body").evaluate((body) => body.scrollTo(0, body.scrollHeight));
  page.told = (text) => page.locator("#outcome").getByText(text).waitFor();
  return { world, server, bob, page, link };
}

// pressWhen presses a button as soon as there is one, in the page's own time. It can move the card first.
const pressWhen = (page, label, before = "") => page.evaluate(async ([label, before]) => {
  const find = () => [...document.querySelectorAll(".dialog:not(.closed) button")].find((button) => button.textContent === label);
  while (!find()) await new Promise((resume) => new MutationObserver(resume).observe(document.getElementById("dialogs"), { childList: true }));
  if (before === "move") document.getElementById("dialogs").style.marginTop = "-3px";
  find().click();
  return document.getElementById("outcome").textContent;
}, [label, before]);

test("one link pairs a phone, and no other browser sees a dialog", async (t) => {
  const { world, server, bob, page, link } = await pair(t);
  assert.equal(page.url(), `http://${server.addr}/#view=jobs`);
  const history = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
  assert.deepEqual(history.entries.map(({ url }) => url), ["about:blank", page.url()]);

  const decision = bob.ask("Bash", { command: "make hush" });
  await page.card.getByText("make hush").waitFor();
  const other = await open(world, server, phone);
  await other.getByText("pair this browser").waitFor();
  assert.doesNotMatch(await other.content(), /hush/);
  await other.goto(link);
  await other.getByText("This link has been used").waitFor();

  await page.context().clearCookies();
  await page.reload();
  await page.card.waitFor();
  const stored = await page.context().storageState();
  const credential = await page.evaluate(() => localStorage.pairing);
  assert.doesNotMatch(JSON.stringify(stored), new RegExp("hush|" + new URL(server.page).searchParams.get("token")));
  assert.ok(!JSON.stringify(stored.cookies).includes(credential));

  world.run("serve", "--unpair");
  await page.getByText("This browser is not paired").waitFor();
  assert.doesNotMatch(await page.content(), /hush/);
  bob.answerInTerminal();
  assert.equal(await decision, undefined);
});

test("a tap counts only for a dialog that has been seen whole, and has stood still", async (t) => {
  const { bob, page } = await pair(t);
  const early = pressWhen(page, "Refuse");
  const decision = bob.ask("Bash", { command: "echo שלום \u202e; <b>rm</b>  *\n" + "true\n".repeat(80) + "the end", description: "Tidy up" });
  assert.match(await early, /only just appeared or moved/);
  await page.card.locator(".refuse[aria-disabled=false]").waitFor();
  assert.match(await pressWhen(page, "Allow once"), /to its end first/);
  assert.match(await pressWhen(page, "Refuse", "move"), /only just appeared or moved/);

  const line = page.card.locator(".content > div").first();
  assert.equal(await line.textContent(), "echo שלום <U+202E>; <b>rm</b>  *");
  const lefts = await line.evaluate(({ firstChild: text }) => [...Array(12).keys()].map((i) => {
    const range = new Range();
    range.setStart(text, i);
    range.setEnd(text, i + 1);
    return range.getBoundingClientRect().left;
  }));
  assert.deepEqual(lefts, lefts.toSorted((a, b) => a - b));

  for (const [width, height] of [[720, 360], [390, 720]]) {
    await page.setViewportSize({ width, height });
    const [screen, body, allow] = await Promise.all(["#jobs", ".dialog .body", ".dialog .allow"].map((part) => page.locator(part).boundingBox()));
    assert.ok(body.height > height / 2 && allow.height >= 44 && allow.y + allow.height <= screen.y + screen.height, `it does not fit ${width}x${height}`);
    await page.button("Agents").tap({ trial: true });
  }
  await page.button("More ↓").tap();
  await page.readToEnd();
  assert.equal(await page.card.locator(".detail").textContent(), "description: Tidy up");

  // A press that began before the card moved does not come to count by being held.
  await page.card.locator(".allow[aria-disabled=false]").hover();
  await page.mouse.down();
  await page.evaluate(() => {
    document.getElementById("outcome").replaceChildren();
    document.getElementById("dialogs").style.marginTop = "0";
    return new Promise((resume) => setTimeout(resume, 100));
  });
  await page.card.locator(".allow[aria-disabled=false]").waitFor();
  await page.mouse.up();
  await page.told("only just appeared or moved");
  await page.answer("Allow once");
  assert.deepEqual(await decision, { behavior: "allow" });
  await page.told("Allowed bob's Bash once.");
});

test("a dialog that gives way to another takes no answer, and what was typed for it stays in full view", async (t) => {
  const { bob, page } = await pair(t);
  const first = bob.ask("Bash", { command: "ls" });
  const reason = "Not there: " + "list the other folder, and leave this one alone. ".repeat(3);
  await page.card.getByRole("textbox").fill(reason);
  await page.card.locator(".refuse[aria-disabled=false]").waitFor();
  // The page hears nothing of the change until it has answered.
  await new Promise((resume) => page.route("**/api/dialogs", (route) => route.abort().then(resume)));
  bob.answerInTerminal();
  assert.equal(await first, undefined);
  const second = bob.ask("ExitPlanMode", { plan: "1. Paint." });
  await page.answer("Refuse");
  await page.told("closed or changed, so nothing was answered");
  const closed = page.locator(".dialog.closed");
  await page.keyboard.insertText(reason);
  assert.equal(await closed.locator(".body").getByRole("textbox").inputValue(), reason + reason);
  const cutOff = (card) => [card, ...card.querySelectorAll(".body, .body *")]
    .filter((part) => part.scrollHeight > part.clientHeight + 1 || part.scrollWidth > part.clientWidth + 1)
    .map((part) => part.className || part.tagName);
  for (const [width, height] of [[720, 360], [390, 720]]) {
    await page.setViewportSize({ width, height });
    await becomes(() => closed.evaluate(cutOff), []);
  }
  await closed.getByRole("button", { name: "Dismiss" }).tap();
  await page.unroute("**/api/dialogs");

  await page.card.getByText("If you allow: It ends plan mode.").waitFor();
  await page.card.getByRole("textbox").pressSequentially("sand first");
  await page.answer("Allow once");
  await page.told("a reason is sent only with Refuse");
  await page.answer("Refuse");
  assert.match((await second).message, /sand first/);
});

test("questions take choices or a text, and an interrupt says how it went", async (t) => {
  const { world, bob, page } = await pair(t);
  const options = [{ label: "Red", description: "warm" }, { label: "Blue" }];
  const decision = bob.ask("AskUserQuestion", { questions: [{ question: "Walls?", options, multiSelect: true }, { question: "Door?", options }] });
  const [walls, door] = ["Walls?", "Door?"].map((name) => page.card.getByRole("group", { name }));
  await walls.getByText("Red").tap();
  await walls.getByText("Blue").tap();
  await page.readToEnd();
  await page.answer("Answer");
  await page.told("each question needs a choice or a text");
  await door.getByText("Blue").tap();
  await door.getByRole("textbox").pressSequentially("green");
  await page.answer("Answer");
  assert.deepEqual((await decision).updatedInput.answers, { "Walls?": "Red, Blue", "Door?": "green" });

  // Outside tmux, Claude Code cannot be interrupted.
  world.run("send", "bob", "paint", "--expect-reply");
  await becomes(() => page.locator(".dialog").count(), 0);
  await page.button("Interrupt").tap();
  await page.button("Yes, interrupt").tap();
  await page.told("bob was not interrupted: ");
});
