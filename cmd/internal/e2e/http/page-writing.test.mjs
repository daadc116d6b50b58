import assert from "node:assert/strict";
import { becomes, newest, open, start, test } from "./browser.mjs";
import { until } from "./world.mjs";

const names = (world) => world.run("agents").agents.map(({ name }) => name).sort();

test("a click on an agent writes to that agent, whatever was sent before", async (t) => {
  const { world, server, ann } = await start(t);
  await world.agent("bob");
  await ann.call("send", { to: "human", text: "which colour?" });
  const page = await open(world, server);
  const clickBobAndWrite = async (text) => {
    await page.agent("bob").click();
    await page.button("Send to bob").waitFor();
    await page.keyboard.press("c");
    await page.write(text);
    const sent = newest(world);
    assert.deepEqual([sent.to, sent.text, sent.reply_to], ["bob", text, undefined]);
  };
  await page.button("Reply to ann").click();
  await page.write("blue");
  await clickBobAndWrite("after a reply");

  await page.to.fill("*");
  await page.button("Send to everyone").waitFor();
  await page.draft.focus();
  await page.write("to all");
  assert.equal(await page.to.inputValue(), "bob");
  await clickBobAndWrite("after everyone");

  await page.keyboard.press("Escape");
  await page.button("Reply to ann").click();
  await page.keyboard.insertText("half a thought");
  await clickBobAndWrite("beside a draft");
  await page.button("Draft reply to ann half a thought").click();
  await becomes(page.says, ["ann", "re ann: which colour?", "half a thought"]);
});

test("nothing but the person readdresses a draft, or makes it an answer", async (t) => {
  const { world, server, ann } = await start(t);
  const [bob, cat] = [await world.agent("bob"), await world.agent("cat")];
  await bob.call("send", { to: "ann", text: "from bob" });
  const question = await cat.call("send", { to: "human", text: "OK to force-push main?", expect_reply: true });
  await ann.call("send", { to: "human", text: "FYI" });
  const page = await open(world, server);

  await page.agent("ann").click();
  await page.button("Reply to bob").click();
  await page.keyboard.insertText("for bob");
  await page.agent("cat").click();
  await page.to.fill("cat, bob");
  await page.draft.fill("for two");
  await page.agent("ann").click();
  assert.deepEqual(await page.says(), ["ann", "", ""]);
  await page.draft.fill("for ann");
  await page.locator(".need").getByText("force-push").click();
  assert.deepEqual(await page.drafts(), ["Draft reply to bob for bob", "Draft to cat, bob for two", "Draft to ann for ann"]);

  await page.locator("#replying").click();
  await page.write("not an answer");
  assert.deepEqual([newest(world).to, newest(world).reply_to], ["cat", undefined]);
  await page.button("Mark all read").click();
  await page.agent("cat").click();
  await page.draft.focus();
  await page.write("Yes, the logo looks good");
  await page.getByText("its question to you is still open").waitFor();
  assert.deepEqual([newest(world).reply_to, world.run("requests").requests.map(({ id }) => id)], [undefined, [question.id]]);
});

test("an unknown name is confirmed first, and each recipient's status is shown", async (t) => {
  const { world, server } = await start(t);
  await world.agentWithBell("codex");
  world.run("register", "forgotten");
  world.run("forget", "forgotten");
  const page = await open(world, server);
  await page.draft.fill("kept");
  for (const [to, stranger] of [["cdoxe", "cdoxe"], ["forgotten", "forgotten"], ["ann, bobby", "bobby"]]) {
    await page.to.fill(to);
    await page.draft.press("Enter");
    await page.getByText(`Nobody has joined as “${stranger}”`).waitFor();
  }
  await page.draft.press("Enter");
  await page.button("Send anyway").waitFor();
  assert.deepEqual([names(world), newest(world), await page.draft.inputValue()], [["ann", "codex"], undefined, "kept"]);

  await page.to.fill("ann, Codxe, bobby");
  await page.draft.press("Enter");
  await page.button("Change to codex").click();
  await page.keyboard.press("Enter");
  await page.button("Send anyway").click();
  await becomes(() => page.locator(".statuses li").allTextContents().then((all) => all.map((line) => line.split(".")[0])),
    ["ann sees it when it next looks", "codex is being woken", "bobby has never joined, so it waits"]);
  await page.shows("kept");
});

test("an unknown project is confirmed first", async (t) => {
  const { world, server } = await start(t);
  const page = await open(world, server);
  const summary = page.getByRole("textbox", { name: "Summary" });
  const ping = async (project, text) => {
    await page.locator("form [name=project]").fill(project);
    await summary.fill(text);
    await summary.press("Enter");
  };
  await page.getByLabel("Change ping").check();
  await ping("shpo", "moved");
  await page.getByText("No agent works in “shpo”").waitFor();
  assert.deepEqual(world.run("pings").pings, []);
  await page.button("Change to shop").click();
  await page.keyboard.press("Enter");
  await page.getByText("Pinged shop").waitFor();
  await ping("later", "early");
  await page.button("Ping anyway").click();
  await page.shows("moved", "early");
  assert.deepEqual(world.run("pings").pings.map(({ project }) => project), ["later", "shop"]);
});

test("what is written in a thread is in it, and only an answer marks the question", async (t) => {
  const { world, server, ann } = await start(t);
  await world.agent("bob");
  const question = await ann.call("send", { to: "human", text: "which colour?" });
  const unreadBy = () => world.run("history").history.at(-1).unread_by;
  const page = await open(world, server);

  await page.entry("which colour?").getByRole("button", { name: "Thread" }).click();
  await page.button("Send to ann").waitFor();
  await page.to.fill("bob");
  await page.draft.focus();
  await page.write("your view?");
  assert.deepEqual([newest(world).thread, unreadBy()], [question.id, ["human"]]);

  await page.to.fill("ann");
  await page.draft.focus();
  await page.write("blue");
  assert.deepEqual([newest(world).reply_to, unreadBy()], [question.id, undefined]);
  await page.shows("which colour?", "your view?", "blue");
});

test("an answer that is being typed in a thread stays with its question when another comes", async (t) => {
  const { world, server, ann } = await start(t);
  const first = await ann.call("send", { to: "human", text: "drop staging?", expect_reply: true });
  const page = await open(world, server);
  await page.entry("drop staging?").getByRole("button", { name: "Thread" }).click();
  await page.button("Send to ann").waitFor();
  await page.draft.fill("yes");

  const second = await ann.call("send", { to: "human", text: "and production?", reply_to: first.id, expect_reply: true });
  await page.locator("#replying", { hasText: "drop staging?" }).waitFor();
  await page.write(", do");
  assert.equal(newest(world).reply_to, first.id);
  assert.deepEqual(world.run("requests").requests.map(({ id }) => id), [second.id]);
});

test("the person makes a request, and withdraws it", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  await page.agent("ann").click();
  await page.getByLabel("Quiet").check();
  await page.getByLabel("Request").check();
  await page.draft.focus();
  await page.write("fix the build");
  assert.equal((await ann.call("messages")).messages[0].expect_reply, true);
  assert.equal(await page.getByLabel("Request").isChecked(), false);
  await page.locator(".owed", { hasText: "for human: fix the build" }).click();
  await page.waitForURL(/thread=/);
  await page.button("Withdraw").click();
  await page.button("Yes, withdraw").click();
  await page.entry("fix the build").getByText("request: withdrawn").waitFor();
  assert.deepEqual(world.run("requests").requests, []);
});

test("drafts outlast a reload", async (t) => {
  const { world, server, ann } = await start(t);
  const question = await ann.call("send", { to: "human", text: "which colour?" });
  const page = await open(world, server);
  await page.button("Reply to ann").click();
  await page.keyboard.insertText("blue,\nI think");
  await page.getByLabel("Change ping").check();
  await page.getByRole("textbox", { name: "Summary" }).fill("half a ping");
  await page.evaluate(() => localStorage.setItem("draft:agent:bob", JSON.stringify({ to: "bob", text: "of the last release", parent: null })));
  await page.reload();
  assert.equal(await page.getByRole("textbox", { name: "Summary" }).inputValue(), "half a ping");
  await becomes(page.drafts, ["Draft to bob of the last release", "Draft reply to ann blue, ↵ I think"]);
  await page.getByRole("button", { name: "Draft reply to ann" }).click();
  await page.locator("#replying", { hasText: "which colour?" }).waitFor();
  await page.button("Send to ann").click();
  await page.shows("which colour?", "blue,\nI think");
  assert.equal(newest(world).reply_to, question.id);
  await becomes(() => page.draft.inputValue(), "");
  await page.reload();
  await page.live();
  assert.equal(await page.draft.inputValue(), "");
});

test("two tabs lose no draft", async (t) => {
  const { world, server } = await start(t);
  const first = await open(world, server);
  const second = await open(world, server, { beside: first });
  for (const [page, text] of [[first, "one"], [second, "two"]]) {
    await page.to.fill("ann");
    await page.draft.fill(text);
  }
  await becomes(first.drafts, ["Draft to ann two"]);
  await first.close();
  await second.draft.press("Enter");
  await second.button("Draft to ann one").click();

  const third = await open(world, server, { beside: second });
  await third.button("Draft to ann one").click();
  await third.draft.fill("one more");
  await becomes(second.says, ["ann", "", "one more"]);
  await third.draft.press("Enter");
  await becomes(second.says, ["", "", ""]);
  await second.shows("two", "one more");
});

test("a send whose answer is lost arrives once, also across a restart, and typing on loses nothing", async (t) => {
  const { world, server, ann } = await start(t);
  const page = await open(world, server);
  await page.agent("ann").click();
  await page.keyboard.press("c");
  server.process.kill("SIGSTOP");
  await page.keyboard.type("slow\nand on");
  server.process.kill("SIGCONT");
  await page.shows("slow");
  assert.equal(await page.draft.inputValue(), "and on");

  const loseAnswer = (instead) => page.route("**/api/send", async (route) => (await route.fetch(), instead(route)), { times: 1 });
  await loseAnswer((route) => route.fulfill({ status: 408, body: "The proxy gave up." }));
  await page.keyboard.press("Enter");
  await becomes(page.drafts, ["Not confirmed to ann and on"]);
  await loseAnswer((route) => route.abort());
  await page.keyboard.press("Enter");
  await page.getByText("The server did not answer").waitFor();
  await server.stop();
  await world.serve(server.addr);
  await page.reload();
  await page.button("Send again").click();
  await page.getByText("ann has it").waitFor();
  assert.deepEqual([await page.drafts(), (await ann.call("messages")).messages.map(({ text }) => text)], [[], ["slow", "and on"]]);
});

test("the switch holds and releases a bell, and leaves a pause by name alone", async (t) => {
  const { world, server, ann } = await start(t);
  const [bob, cy] = [await world.agentWithBell("bob"), await world.agentWithBell("cy")];
  world.run("pause", "bob");
  const page = await open(world, server);
  const paused = (name) => page.agent(name).getByText("bell paused");
  await paused("bob").waitFor();

  await page.getByRole("switch").uncheck();
  await paused("cy").waitFor();
  const { recipients } = await ann.call("send", { to: "bob,cy", text: "job" });
  assert.deepEqual(recipients.map(({ status }) => status), ["held", "held"]);
  await page.agent("cy").getByLabel("1 unread").waitFor();

  await page.getByRole("switch").check();
  await until("cy is rung", () => cy.bells.length);
  assert.match(cy.bells[0], /from ann/);
  await paused("cy").waitFor({ state: "hidden" });
  await paused("bob").waitFor();
  assert.deepEqual(bob.bells, []);

  await page.getByRole("switch").uncheck();
  await paused("cy").waitFor();
  await page.agent("bob").click();
  await page.button("Resume bell").click();
  await until("bob is rung", () => bob.bells.length);
  await page.getByText("Bells off, but not for bob").waitFor();
  await page.button("Pause bell").click();
  await paused("bob").waitFor();
});
