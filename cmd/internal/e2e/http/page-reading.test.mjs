import assert from "node:assert/strict";
import { mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { becomes, newPage, open, start, test, writeOld } from "./browser.mjs";
import { until } from "./world.mjs";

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
  await page.to.fill("ann");
  await page.draft.fill("a draft");
  await page.keyboard.press("Enter");
  await page.getByText("The server did not answer").waitFor();
  assert.deepEqual(await page.drafts(), ["Not confirmed to ann a draft"]);

  writeFileSync(join(world.dir, "token"), "another");
  await world.serve(server.addr);
  await page.getByRole("alert").getByText("The token is missing or wrong").waitFor();
  await page.button("Send again").click();
  await becomes(() => page.locator("#outcome").textContent(), "The token is missing or wrong.");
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
  assert.equal(await page.to.inputValue(), "dee");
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

  await page.getByRole("switch").focus();
  await press("Space");
  await page.getByText("bell paused").waitFor();
  assert.match(held(), /paused/);
  await press("Space");
  await until("the bells are on", () => !held());
  world.run("pause");
  await page.getByRole("switch", { checked: false }).waitFor();

  await press("c", ..."ann", "Enter", ..."hi", "Enter");
  await page.shows("hi");
  await page.getByRole("list", { name: "Sent" }).waitFor();
  assert.equal((await ann.call("messages")).messages[0].text, "hi");
  await press("Shift+Tab", "Space", "Shift+Tab", ..."shop", "Shift+Tab", ..."api", "Enter", ..."moved", "Enter");
  await page.shows("hi", "moved");
  await page.getByText("Pinged shop").waitFor();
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
  assert.deepEqual(await page.locator(".owed").allTextContents(), ["for ann: first job", "for ann: second job"]);

  await page.getByRole("searchbox").fill("job"); // which hides the answer
  await page.waitForURL(/search=job/);
  await page.entry("first job").getByText("request: open").waitFor();
  await bob.call("send", { to: "ann", text: "done", reply_to: job.id });
  await page.entry("first job").getByText("request: answered").waitFor();
  await becomes(() => page.locator(".owed").allTextContents(), ["for ann: second job"]);
  await page.getByRole("searchbox").fill("");

  await bob.call("send", { to: "ann", text: "[earshot] bob has left", reply_to: other.id });
  await ann.call("ack", { ids: [other.id] });
  await page.entry("second job").getByText("request: withdrawn").waitFor();
  await page.locator("article.notice").getByText("earshot notice: withdrawn").waitFor();
  await page.entry("bob has left").waitFor();
  assert.equal(await page.locator("article.notice").count(), 1);
});

test("an ask and its answer are shown, and are nobody's mail", async (t) => {
  const { world, server, ann } = await start(t);
  mkdirSync(world.env.PATH);
  writeFileSync(join(world.env.PATH, "claude"), `#!/bin/sh\necho '{"session_id":"one","result":"forty-two"}'`, { mode: 0o700 });
  const page = await open(world, server);
  await page.agent("ann").click();
  await ann.call("ask", { cli: "claude", prompt: "what is it?" });
  await page.shows("what is it?", "forty-two");
  await page.reload();
  await page.shows("what is it?", "forty-two");
  assert.deepEqual(await page.locator(".ask").allTextContents(), ["ask", "ask"]);
  assert.equal(await page.locator(".ticks").or(page.getByRole("button", { name: "Reply to" })).count(), 0);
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

test("agents that are long gone are folded away", async (t) => {
  const { world, server } = await start(t);
  for (const [name, hours] of [["recent", 23], ["old", 25], ["older", 99]]) {
    world.run("register", name);
    const profile = join(world.dir, "agents", name + ".json");
    const seen = new Date(Date.now() - hours * 3_600_000);
    writeFileSync(profile, JSON.stringify({ ...JSON.parse(readFileSync(profile)), seen }));
    utimesSync(profile, seen, seen);
  }
  const page = await open(world, server);
  const listed = () => page.locator(".agent .name").allTextContents();
  await becomes(listed, ["ann", "recent"]);
  await page.getByText("2 who left earlier").click();
  await becomes(listed, ["ann", "recent", "old", "older"]);
  await world.agent("older");
  await page.getByText("1 who left earlier").waitFor();
  await becomes(listed, ["ann", "older", "recent", "old"]);
});

test("a project has the mail that was sent in it or to it, however long ago", async (t) => {
  const { world, server, ann } = await start(t);
  await ann.call("send", { to: "human", text: "from the shop" });
  world.run("send", "--as", "human", "ann", "to the shop");
  await ann.close();
  await (await world.agent("ann", { project: "blog" })).call("send", { to: "human", text: "from the blog" });
  world.run("send", "--as", "human", "ann,cy", "to the blog");
  await (await world.agent("dee", { project: "docs" })).call("send", { to: "ann", text: "across" });
  writeOld(world, "eve", ["2025-01-01T12:00:00Z"], { project: "quiet" });
  writeOld(world, "fay", Array(200).fill("2025-02-01T12:00:00Z"));
  const page = await open(world, server);
  await page.locator("#project").hover();
  const mail = { quiet: ["old 0."], shop: ["from the shop", "to the shop"], blog: ["from the blog", "to the blog", "across"], docs: ["across"] };
  for (const [project, texts] of Object.entries(mail)) {
    await page.locator("#project").selectOption(project);
    await page.shows(...texts);
  }
});

test("large messages that came while the server was down are in order among short ones", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  await server.stop();
  const sent = [];
  for (let i = 0; i < 20; i++) {
    sent.push((await ann.call("send", { to: "bob", text: `${i} `.padEnd(16 << 10, "long ") })).id);
    sent.push((await ann.call("send", { to: "cy", text: "short " + i })).id);
  }
  await world.serve(server.addr);
  await becomes(() => page.locator("article").evaluateAll((all) => all.map(({ dataset }) => dataset.id)), sent);
});

test("a search leads to a question's answers, and Back to where the reader was", async (t) => {
  const { world, server, ann } = await start(t);
  const question = await ann.call("send", { to: "bob", text: "which port?" });
  world.run("send", "--as", "bob", "ann", "8080", "--reply-to", question.id);
  const filler = [];
  for (let i = 0; i < 120; i++) filler.push(await ann.call("send", { to: "cy", text: `filler ${i}.` }));
  await ann.call("send", { to: "cy", text: "about that", reply_to: filler[30].id });
  const page = await open(world, server);

  await page.getByRole("searchbox").fill("which port");
  await page.shows("which port?");
  await page.button("Thread").click();
  await page.shows("which port?", "8080");
  await page.goBack();
  await page.shows("which port?");
  await page.goBack();

  await page.locator("#scroller").hover();
  await until("it is loaded", async () => (await page.mouse.wheel(0, -20_000), page.entry("which port?").count()));
  await page.entry("filler 30.").evaluate((article) => article.scrollIntoView({ block: "center" }));
  const height = async () => Math.round((await page.entry("filler 30.").boundingBox()).y / 2);
  const before = await height();
  await page.entry("filler 30.").getByText("Thread of 2").click();
  await page.shows("filler 30.", "about that");
  await page.goBack();
  await becomes(height, before);
  await page.reload();
  await becomes(height, before);
});

test("a search finds words that stand apart, and shows them also under the fold", async (t) => {
  const { world, server, ann } = await start(t);
  for (const text of ["drop the **orders** table", "the table of orders? Never drop it", "drop it", "x\n".repeat(9000) + "then DROP the orders table"]) await ann.call("send", { to: "bob", text });
  const page = await open(world, server);
  await page.agent("bob").click();
  await page.keyboard.type("/drop the orders table");
  const marks = () => page.locator("article").evaluateAll((all) => all.map((article) => [...article.querySelectorAll("mark")].map((mark) => mark.textContent).join(" ")));
  await becomes(marks, ["drop the orders table", "the table orders drop", "the DROP the orders table"]);
  await page.getByRole("searchbox").fill('"of orders" drop');
  await becomes(marks, ["of orders drop"]);
});

test("a match leads to what was said around it, a date to its day, and a reload stays there", async (t) => {
  const { world, server, ann } = await start(t);
  const times = Array.from({ length: 3000 }, (_, i) => new Date(Date.UTC(2025, 0, 1, i)).toISOString());
  writeOld(world, "bob", times);
  await ann.call("send", { to: "bob", text: "today" });
  const page = await open(world, server, { timezoneId: "UTC" });
  const inSight = (text) => until(text + " is in sight", () => page.entry(text).evaluateAll(([article]) => {
    const top = article?.getBoundingClientRect().top;
    return top > 50 && top < 400;
  }));
  await page.getByRole("searchbox").fill('"old 300."');
  await page.shows("old 300.");
  await page.button("Context").click();
  for (const text of ["old 299.", "old 300.", "old 301."]) await inSight(text);

  await page.entry("old 350.").evaluate((article) => article.scrollIntoView({ block: "center" }));
  await page.entry("old 349.").getByRole("button", { name: "Thread" }).click();
  await page.shows("old 349.");
  await page.goBack();
  await inSight("old 349.");
  await page.reload();
  await inSight("old 349.");
  assert.ok((await page.texts()).length < 300, "it loaded all that came since");
  await page.button("Latest ↓").click();
  await page.entry("today").waitFor();

  await page.getByLabel("Go to a date").fill("2025-04-25");
  await inSight("old 2736.");
  await ann.call("send", { to: "bob", text: "meanwhile" });
  await page.locator("#scroller").hover();
  await until("it reaches the present", async () => (await page.mouse.wheel(0, 20_000), page.entry("meanwhile").count()));
  await ann.call("send", { to: "bob", text: "live" });
  await becomes(async () => (await page.texts()).slice(-267), [...times.map((_, i) => `old ${i}.`).slice(-264), "today", "meanwhile", "live"]);
});

test("the date stays in sight within a long day", async (t) => {
  const { world, server } = await start(t);
  writeOld(world, "bob", Array.from({ length: 48 }, (_, i) => `2025-03-0${i < 24 ? 3 : 4}T12:00:00Z`));
  const page = await open(world, server, { locale: "en-GB", timezoneId: "UTC" });
  await page.locator("#day", { hasText: "4 March 2025" }).waitFor();
  await page.entry("old 10.").evaluate((article) => article.scrollIntoView());
  await page.locator("#day", { hasText: "3 March 2025" }).waitFor();
  const { y } = await page.locator("#day").boundingBox();
  assert.ok(y > 0 && y < 100, "the date is at " + y);
});

test("an address that names nothing says so", async (t) => {
  const { world, server, ann } = await start(t);
  await ann.call("send", { to: "bob", text: "hello" });
  const page = await open(world, server);
  for (const [filter, complaint] of [["agent=anm", 'did you mean "ann"'], ["agent=../x", "../x"], ["thread=nothing", "no message nothing"]]) {
    await page.goto(`http://${server.addr}/#${filter}`);
    await page.locator("#edge", { hasText: complaint }).waitFor();
    await page.button("Show everything").click();
    await page.shows("hello");
  }
  await page.goto(`http://${server.addr}/#agent=Bob`);
  await ann.call("send", { to: "bob", text: "live" });
  await page.shows("hello", "live");
});

test("without the token there is a form for it", async (t) => {
  const { world, server, ann } = await start(t);
  await ann.call("send", { to: "bob", text: "hello" });
  const page = await newPage(world, server);
  assert.equal((await page.goto(`http://${server.addr}/#agent=bob`)).status(), 401);
  await page.getByLabel("Token").fill("guess");
  await page.button("Open").click();
  await page.getByRole("alert").getByText("not this server's").waitFor();
  await page.getByLabel("Token").fill(` ${server.page} `);
  await page.button("Open").click();
  await page.shows("hello");
  assert.equal(page.url(), `http://${server.addr}/#agent=bob`);

  await page.evaluate(() => localStorage.clear());
  await page.getByRole("link", { name: "Enter the token" }).click();
  await page.getByLabel("Token").fill(new URL(server.page).searchParams.get("token"));
  await page.keyboard.press("Enter");
  await page.live();
});

test("nothing overflows 320 pixels, in light or dark", async (t) => {
  const { world, server } = await start(t);
  const name = "a".repeat(120);
  const long = await world.agent(name, { about: "很".repeat(400), project: "p".repeat(60) });
  const wide = ["w".repeat(900), "```" + "i".repeat(200), "c".repeat(300), "```", "|h".repeat(40), "|-".repeat(40), "", "> - ".repeat(12) + "deep"];
  const { id } = await long.call("send", { to: "ann,human," + "b".repeat(120), text: wide.join("\n"), expect_reply: true });
  await long.call("send", { to: "*", text: "長".repeat(300), reply_to: id });
  await long.call("emit_change_ping", { summary: "s".repeat(500), tag: "T".repeat(40) });
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(world, server, { colorScheme, viewport: { width: 320, height: 568 }, hasTouch: true });
    const tooWide = () => page.locator("body > *, #brand > *, .need, .job, .who > *, .agent, article, article > *, header > *, search > *, footer *").evaluateAll((all) => all
      .filter((element) => element.getBoundingClientRect().right > 320 && !element.closest(".chip > *"))
      .map((element) => element.outerHTML.slice(0, 80)));
    await page.locator(".job").first().waitFor();
    assert.deepEqual(await tooWide(), []);
    await page.button("Agents").click();
    assert.deepEqual(await tooWide(), []);
    await page.agent(name).click();
    await page.getByRole("button", { name: "Reply to" }).first().click();
    await page.to.fill(name + ", " + "z".repeat(100));
    await page.draft.fill("x");
    await page.locator("#send").click();
    await page.button("Send anyway").waitFor();
    await page.button("Find").click();
    assert.deepEqual(await tooWide(), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});
