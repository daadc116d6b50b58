import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { launchChromium, until, World } from "./world.mjs";

const browser = await launchChromium();
after(() => browser.close());

// open shows a world's page. The test fails if the page throws, breaks its policy or asks another host for anything.
async function open(world, server, options) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push("dialog: " + dialog.message()));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).host !== server.addr && faults.push(request.url()));
  world.cleanups.unshift(() => assert.deepEqual(faults, []));
  world.cleanups.push(() => context.close());
  await page.goto(server.page);
  await page.getByText("Live", { exact: true }).waitFor();
  page.texts = () => page.locator("article .text").allTextContents();
  page.shows = (...texts) => until("the timeline shows " + texts, async () => isDeepStrictEqual(await page.texts(), texts))
    .catch(async () => assert.deepEqual(await page.texts(), texts));
  page.entry = (text) => page.locator("article", { has: page.locator(".text", { hasText: text }) });
  return page;
}

async function start(t) {
  const world = new World(t);
  const server = await world.serve();
  return { world, server, ann: await world.agent("ann", { about: "draws" }) };
}

test("a conversation with a stdio agent", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  assert.equal(page.url(), `http://${server.addr}/`);
  await page.getByText("Nothing has been said yet").waitFor();
  await page.locator(".agent", { hasText: "online · no bell" }).getByText("draws").waitFor();

  const question = await ann.call("send", { to: "human", text: "which colour?" });
  await page.shows("which colour?");
  await page.locator(".agent", { hasText: "human" }).getByLabel("1 unread").waitFor();

  await page.reload();
  await page.shows("which colour?");
  assert.deepEqual(world.run("history").history[0].unread_by, ["human"], "looking consumed mail");

  await page.getByRole("button", { name: "Reply to ann" }).click();
  await page.keyboard.type("blue");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.insertText("青");
  await page.keyboard.press("Enter");
  await page.shows("which colour?", "blue\n青");
  await page.entry("blue").locator(".quote", { hasText: "which colour?" }).waitFor();
  await page.entry("blue").locator(".ticks:not(.read)").waitFor();
  const [answer] = (await ann.call("messages")).messages;
  assert.deepEqual([answer.from, answer.text, answer.reply_to], ["human", "blue\n青", question.id]);
  await page.entry("blue").locator(".ticks.read").waitFor();

  await page.getByRole("combobox", { name: "To" }).fill("anm");
  await page.getByRole("textbox", { name: "Message" }).fill("kept");
  await page.keyboard.press("Enter");
  await page.getByText('did you mean "ann"').waitFor();
  await page.getByLabel("New name").check();
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await page.shows("which colour?", "blue\n青", "kept");
});

test("text is only ever text", async (t) => {
  const { world, server, ann } = await start(t);
  const hostile = `<script>alert(1)</script><img src=x onerror=alert(2)><a href="javascript:alert(3)">x</a>`;
  await ann.call("join", { name: "ann", about: hostile });
  const first = await ann.call("send", { to: "bob", text: hostile });
  const page = await open(world, server);
  await ann.call("send", { to: "bob", text: "```html\n" + hostile + "\n```", reply_to: first.id });
  await ann.call("emit_change_ping", { summary: hostile, tag: "<img src=x>" });
  await ann.call("send", { to: "bob", text: "txt.\u202eexe \x1b[2J `ls **/*.go` 2**8**2" });
  await page.shows(hostile, hostile, hostile, "txt.\\u202eexe \\u001b[2J ls **/*.go 2**8**2");
  assert.equal(await page.locator("main, nav").locator("script, img, a").count(), 0);
  assert.equal(await page.locator(".about").textContent(), hostile);
  assert.match((await fetch(server.page)).headers.get("Content-Security-Policy"), /^default-src 'none'; script-src 'self';/);
});

test("it carries on across a restart, without gaps or repeats", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  const sent = [];
  const send = (text) => (sent.push(text), ann.call("send", { to: "bob", text }));
  let current = server;
  for (const signal of ["SIGKILL", "SIGTERM"]) {
    await send("before " + signal);
    await current.stop(signal);
    await page.getByRole("alert").getByText("Disconnected").waitFor();
    for (let i = 0; i < 60; i++) await send(`${signal} ${i}`);
    world.run("messages", "--as", "bob");
    current = await world.serve(server.addr);
    await send("after " + signal);
    await page.shows(...sent);
    await page.getByText("Live", { exact: true }).waitFor();
    await page.entry("before " + signal).locator(".ticks.read").waitFor();
  }

  await current.stop();
  await page.getByRole("combobox", { name: "To" }).fill("ann");
  await page.getByRole("textbox", { name: "Message" }).fill("a draft");
  await page.keyboard.press("Enter");
  await page.getByText("The server did not answer").waitFor();
  assert.equal(await page.getByRole("textbox", { name: "Message" }).inputValue(), "a draft");

  writeFileSync(join(world.dir, "token"), "another");
  await world.serve(server.addr);
  await page.getByRole("alert").getByText("the token is missing or wrong").waitFor();
});

test("filters and threads", async (t) => {
  const { world, server, ann } = await start(t);
  const cy = await world.agent("cy", { project: "blog" });
  const root = await ann.call("send", { to: "bob", text: "Logo please" });
  await cy.call("send", { to: "dee", text: "post is up" });
  await cy.call("emit_change_ping", { summary: "[FEED] logo moved" });
  world.run("send", "--as", "bob", "ann", "here", "--reply-to", root.id);
  const page = await open(world, server);
  const all = ["Logo please", "post is up", "logo moved", "here"];
  await page.shows(...all);

  await page.getByRole("button", { name: "Thread of 2" }).click();
  await page.shows("Logo please", "here");
  await page.goBack();
  await page.shows(...all);
  await page.locator(".agent[name=dee]").click();
  await page.shows("post is up");
  assert.equal(await page.getByRole("combobox", { name: "To" }).inputValue(), "dee");
  await page.keyboard.press("Escape");
  await page.shows(...all);
  await page.locator("#project").selectOption("blog");
  await page.shows("post is up", "logo moved");
  await page.locator("#project").selectOption("");
  await page.getByRole("searchbox").fill(" LOGO ");
  await page.shows("Logo please", "logo moved");
  await ann.call("send", { to: "bob", text: "unrelated" });
  await ann.call("send", { to: "bob", text: "x".repeat(20_000) + " logo" });
  await page.getByRole("button", { name: "Show all 20 KB" }).click();
  await page.shows("Logo please", "logo moved", "x".repeat(20_000) + " logo");
  await page.getByRole("searchbox").fill("nowhere");
  await page.getByText("Nothing matches").waitFor();
});

test("older history loads on scrolling, and new mail does not move the reader", async (t) => {
  const { world, server, ann } = await start(t);
  const all = Array.from({ length: 260 }, (_, i) => `item ${i}.`);
  for (const [i, text] of all.entries()) {
    await (i % 3 ? ann.call("send", { to: i % 2 ? "bob" : "bob,cy", text }) : ann.call("emit_change_ping", { summary: text }));
  }
  const page = await open(world, server);
  assert.ok((await page.texts()).length <= 100);
  await page.locator("#scroller").hover();
  await until("all is loaded", async () => (await page.mouse.wheel(0, -20_000), (await page.texts()).length >= all.length));
  await page.shows(...all);

  await page.entry("item 100.").scrollIntoViewIfNeeded();
  const place = await page.entry("item 100.").boundingBox();
  await ann.call("send", { to: "bob", text: "newest" });
  await page.getByRole("button", { name: "1 new" }).waitFor();
  assert.deepEqual(await page.entry("item 100.").boundingBox(), place);
  await page.getByRole("button", { name: "1 new" }).click();
  await until("the newest is in sight", async () => (await page.entry("newest").boundingBox()).y < page.viewportSize().height);
});

test("by keyboard alone: a message, a ping and the bells", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const held = () => world.run("agents").agents.find((agent) => agent.name === "ann").held;

  await press("Tab", "Space");
  await page.getByText("bell paused").waitFor();
  assert.match(held(), /paused/);
  await press("Space");
  await until("the bells are on", () => !held());
  world.run("pause");
  await page.getByRole("switch", { checked: false }).waitFor();

  await press("c", ..."ann", "Tab", "Tab", ..."hi", "Enter");
  await page.shows("hi");
  assert.equal((await ann.call("messages")).messages[0].text, "hi");
  await press("Shift+Tab", "Shift+Tab", "Shift+Tab", "ArrowRight", "Tab", ..."api", "Tab", ..."shop", "Tab", ..."moved", "Enter");
  await page.shows("hi", "moved");
  const [ping] = (await ann.call("get_latest_pings")).pings;
  assert.deepEqual([ping.from, ping.tag, ping.project, ping.summary], ["human", "API", "shop", "moved"]);
  await press("Escape", "/", ..."mov");
  await page.shows("moved");
});

test("a request is open until its answer comes, and a notice is not the agent's words", async (t) => {
  const { world, server, ann } = await start(t);
  const bob = await world.agent("bob");
  const job = await ann.call("send", { to: "bob", text: "first job", expect_reply: true });
  const other = await ann.call("send", { to: "bob", text: "second job", expect_reply: true });
  await bob.call("messages");
  const page = await open(world, server);
  await page.entry("first job").getByText("request: open").waitFor();
  await page.locator(".agent", { hasText: "bob" }).getByText("owes 2").waitFor();

  await page.getByRole("searchbox").fill("job"); // which hides the answer
  await page.waitForURL(/search=job/);
  await page.entry("first job").getByText("request: open").waitFor();
  await bob.call("send", { to: "ann", text: "done", reply_to: job.id });
  await page.entry("first job").getByText("request: answered").waitFor();
  await page.getByRole("searchbox").fill("");

  await bob.call("send", { to: "ann", text: "[earshot] bob has left", reply_to: other.id });
  await ann.call("ack", { ids: [other.id] });
  await page.entry("second job").getByText("request: withdrawn").waitFor();
  await page.locator("article.notice").getByText("earshot notice: withdrawn").waitFor();
  await page.entry("bob has left").waitFor();
  assert.equal(await page.locator("article.notice").count(), 1);
});

test("the roster follows what an agent is doing", async (t) => {
  const { world, server } = await start(t);
  const bob = await world.agent("bob", { cli: "claude-code" });
  const page = await open(world, server);
  for (const [event, doing] of [["UserPromptSubmit", "working"], ["PermissionRequest", "blocked"], ["Stop", "idle"]]) {
    await bob.callTool({ name: "hook", arguments: { event } });
    await page.locator(".agent", { hasText: "bob" }).getByText(doing).waitFor();
  }
});

test("the project filter goes by where a message was sent", async (t) => {
  const { world, server, ann } = await start(t);
  await ann.call("send", { to: "human", text: "from the shop" });
  await ann.close();
  await (await world.agent("ann", { project: "blog" })).call("send", { to: "human", text: "from the blog" });
  const page = await open(world, server);
  await page.shows("from the shop", "from the blog");
  for (const project of ["shop", "blog"]) {
    await page.locator("#project").selectOption(project);
    await page.shows("from the " + project);
  }
});

test("nothing overflows a phone, in light or dark", async (t) => {
  const { world, server } = await start(t);
  const long = await world.agent("a".repeat(120), { about: "很".repeat(400), project: "p".repeat(60) });
  const { id } = await long.call("send", { to: "ann," + "b".repeat(120), text: "w".repeat(900) + "\n```\n" + "c".repeat(300) + "\n```" });
  await long.call("send", { to: "*", text: "長".repeat(300), reply_to: id });
  await long.call("emit_change_ping", { summary: "s".repeat(500), tag: "T".repeat(40) });
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(world, server, { colorScheme, viewport: { width: 340, height: 640 }, hasTouch: true });
    await page.getByRole("button", { name: "Reply to" }).first().click();
    const tooWide = await page.locator("body > *, article, article > *, header > *, search > *, form, .line > *, .primary")
      .evaluateAll((all) => all.filter((element) => element.getBoundingClientRect().right > innerWidth).map((element) => element.outerHTML.slice(0, 80)));
    assert.deepEqual(tooWide, []);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});
