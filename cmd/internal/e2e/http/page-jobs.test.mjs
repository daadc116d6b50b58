import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { becomes, newest, open, phone, start, test } from "./browser.mjs";
import { until, World } from "./world.mjs";

const sign = (agent, event) => agent.callTool({ name: "hook", arguments: { event } });
// cards lists a section's cards as their words, without times and buttons.
const cards = (page, section) => () => page.locator(`#${section} > .cards .open`).evaluateAll((all) => all
  .map((card) => [...card.querySelectorAll(".who > :not(.age), .open > :not(.who)")].map((part) => part.textContent).join(" | ")));

test("a phone opens on the jobs, where the person gives, follows and withdraws them", async (t) => {
  const { world, server, ann } = await start(t);
  const bob = await world.agent("bob", { cli: "claude-code" });
  const gone = await world.agent("cy");
  const ask = (to, text) => ann.call("send", { to, text, expect_reply: true });
  const [done, failed, open1] = [await ask("bob", "build it"), await ask("bob", "deploy it"), await ask("bob", "test it")];
  await ask("cy", "review it");
  await gone.call("send", { to: "human", text: "may I go?", expect_reply: true });
  await gone.close();
  await bob.call("messages");
  await sign(bob, "UserPromptSubmit");
  await bob.call("send", { reply_to: done.id, text: "It **builds**." });
  const page = await open(world, server, phone);
  await bob.call("send", { reply_to: failed.id, text: "No access.", failed: true });

  await becomes(cards(page, "waiting"), ["cy | asks | may I go?"]);
  await becomes(cards(page, "stuck"), ["cy | offline | for ann: review it"]);
  await becomes(cards(page, "under-way"), ["bob | working | for ann: test it"]);
  const ended = ["bob | failed | for ann: deploy it | No access.", "bob | done | for ann: build it | It builds."];
  await becomes(cards(page, "ended"), ended);

  assert.deepEqual(await page.locator("#tally button").allTextContents(), ["1 stuck", "1 under way", "1 failed", "1 done"]);
  const scrolled = () => page.locator("#jobs").evaluate((jobs) => jobs.scrollTop);
  await page.button("1 failed").tap();
  assert.ok((await scrolled()) > 0);
  await page.getByRole("button", { name: "Jobs" }).tap();
  assert.equal(await scrolled(), 0);

  // Back returns to the reader's place, and not to the card that an alert pointed at.
  await page.setViewportSize({ width: 720, height: 360 });
  await page.goto(`http://${server.addr}/#view=jobs&agent=cy`);
  await page.locator(".marked").waitFor();
  await page.button("1 done").tap();
  const place = await scrolled();
  await page.getByText("It builds.").tap();
  await page.shows("build it", "It builds.");
  await Promise.all([page.waitForResponse("**/api/jobs"), page.goBack()]);
  await page.button("1 done").evaluate(() => new Promise((resume) => setTimeout(resume, 100)));
  assert.equal(await scrolled(), place);
  await page.setViewportSize(phone.viewport);
  await page.reload();
  await becomes(cards(page, "ended"), ended);

  // A double tap is no confirmation.
  await page.button("Dismiss").evaluate((button) => [button.click(), button.click()]);
  await page.button("Yes, dismiss").tap();
  await page.locator(".job", { hasText: "test it" }).getByText("Withdraw").tap();
  await page.button("Yes, withdraw").tap();
  await becomes(cards(page, "waiting"), []);
  await becomes(cards(page, "under-way"), []);
  assert.deepEqual((await bob.call("messages")).messages.map(({ notice, reply_to: id }) => [notice, id]), [["withdrawn", open1.id]]);

  await page.draft.fill("write it up");
  await page.to.fill("ann");
  await page.button("Ask ann").tap();
  await becomes(cards(page, "under-way"), ["ann | not read yet | for you: write it up"]);
  const job = newest(world);
  assert.deepEqual([job.to, job.expect_reply], ["ann", true]);

  // The person comes back after an hour.
  await page.evaluate(() => addEventListener("pagehide", () => localStorage.setItem("look", JSON.stringify({ ...JSON.parse(localStorage.look), at: Date.now() - 3_600_000 }))));
  await page.goto(`http://${server.addr}/health`);
  await ann.call("send", { reply_to: job.id, text: "Written." });
  await page.goto(`http://${server.addr}/`);
  await becomes(cards(page, "ended"), ["ann | done | for you: write it up | Written."]);
  await page.getByText("3 earlier").waitFor();
  assert.deepEqual(await cards(page, "waiting")(), []);
});

test("mail on the jobs' screen has the newest first, names its job, and says if it was withdrawn", async (t) => {
  const { world, server, ann } = await start(t);
  const job = world.run("send", "ann", "paint it", "--expect-reply");
  await ann.call("send", { to: "human", text: "old news" });
  const { id } = await ann.call("send", { to: "human", text: "red?", expect_reply: true });
  await ann.call("ack", { ids: [id] });
  await ann.call("send", { to: "human", text: "blue?", reply_to: job.id, expect_reply: true });
  await ann.call("send", { to: "human", text: "fresh news" });
  const page = await open(world, server, phone);
  await becomes(cards(page, "waiting"), [
    "ann | asks | re paint it | blue?",
    "ann | wrote | fresh news",
    "ann | notice: withdrawn | re red? | This question is withdrawn. It needs no answer.",
    "ann | asked, now withdrawn | red?",
  ]);
});

test("limits, overdue jobs and stalls are shown and counted, and a stall is dismissed", async (t) => {
  const { world, server, ann } = await start(t);
  const [bob, cy] = [await world.agentWithBell("bob"), await world.agentWithBell("cy")];
  const gone = [await world.agent("dee"), await world.agent("eve")];
  await ann.call("send", { to: "bob", text: "first", expect_reply: true });
  await ann.call("send", { to: "cy", text: "second", expect_reply: true, due: 1 });
  const { id } = await gone[1].call("send", { to: "dee", text: "third", expect_reply: true });
  for (const agent of gone) await agent.close();
  for (const agent of [bob, cy]) await Promise.all([agent.call("messages"), sign(agent, "UserPromptSubmit")]);
  await bob.callTool({ name: "hook", arguments: { event: "StopFailure", detail: "rate_limit" } });
  const page = await open(world, server, phone);
  await becomes(cards(page, "waiting"), ["bob | limited | It has reached a usage or rate limit."]);
  await page.locator("#stuck .job", { hasText: "second" }).getByText("overdue").waitFor();

  // A stall takes a minute, so it is written down early, for the next watch to take over. `make test-page-webkit` waits for one.
  await until("the watch is kept", () => world.signalKeeper("SIGSTOP"));
  writeFileSync(join(world.dir, "findings.json"), JSON.stringify({ stalls: [{ request: id, recipient: "dee", asker: "eve", why: "has quit or died", time: new Date() }] }));
  world.signalKeeper("SIGKILL");
  await becomes(async () => (await cards(page, "stuck")()).map((card) => card.split(" | ").slice(0, 3).join(" | ").split(".")[0]),
    ["eve | stalled | eve waits for dee", "bob | limited | for ann: first", "cy | overdue | for ann: second", "dee | offline | for eve: third"]);
  await becomes(() => page.title(), "(2) earshot");
  await page.button("Dismiss").tap();
  await becomes(() => page.title(), "(1) earshot");
});

test("a real alert's link, with no secret in it, opens what needs the person", async (t) => {
  const world = new World(t);
  const server = await world.serve();
  const alertOf = world.recordAlerts(server.page);
  const [ann, bob] = await Promise.all([world.agent("ann"), world.agentWithBell("bob")]);
  const page = await open(world, server, phone);
  // A link is followed from another site, as from ntfy's.
  const follow = async (url) => {
    assert.ok(!url.includes(new URL(server.page).searchParams.get("token")));
    await page.goto("data:text/html," + encodeURIComponent(`<a href="${url}">link</a>`));
    await page.getByText("link").tap();
    await page.live();
  };

  const job = await ann.call("send", { to: "bob", text: "a job", expect_reply: true });
  await bob.call("messages");
  await sign(bob, "UserPromptSubmit");
  const question = await bob.call("send", { to: "human", text: "which colour?", reply_to: job.id, expect_reply: true });
  await follow((await alertOf("message")).url);
  await page.shows("a job", "which colour?");
  await becomes(page.says, ["bob", "re bob: which colour?", ""]);

  await bob.callTool({ name: "hook", arguments: { event: "StopFailure", detail: "rate_limit" } });
  await follow((await alertOf("limited")).url);
  await page.locator(".limited.marked").waitFor();

  // `make test-page-webkit` waits for a stall's alert. Its link may open in a tab that has missed the job.
  await page.locator(".job").waitFor();
  await page.button("Messages").tap();
  const missed = await ann.call("send", { to: "bob", text: "another job", expect_reply: true });
  await page.goto(`http://${server.addr}/#view=jobs&request=${missed.id}`);
  await page.locator(".job.marked", { hasText: "another job" }).waitFor();

  // A request that no longer has a card opens in its thread, from which Back leads out.
  world.run("send", "--as", "human", "bob", "blue", "--reply-to", question.id);
  await follow(`http://${server.addr}/#view=jobs&request=${question.id}`);
  await page.entry("blue").waitFor();
  await page.goBack();
  await page.getByRole("link", { name: "link" }).waitFor();
});

test("a card says when its text is cut, and when its button acts on more than it shows", async (t) => {
  const { world, server, ann } = await start(t);
  await world.agent("bob");
  await ann.call("send", { to: "human", text: `May I drop ${"the old tables, ".repeat(15)}and production?`, expect_reply: true });
  world.run("send", "--as", "human", "ann,bob", "tidy up", "--expect-reply");
  const page = await open(world, server, phone);
  assert.match(await page.locator(".question .excerpt").textContent(), /…$/);
  await becomes(() => page.locator(".job .confirm").allTextContents(), ["Withdraw from all 2", "Withdraw from all 2"]);

  // The form quotes the question even if the network is gone.
  await page.route("**/api/**", (route) => route.abort());
  await page.button("Answer").tap();
  assert.match((await page.says())[1], /^re ann: May I drop/);
});

test("most of a phone's screen is for reading, upright and sideways", async (t) => {
  const { world, server, ann } = await start(t);
  const wide = `| file | finding |\n|-|-|\n| ${"cmd/internal/web/".repeat(4)} | ${"a long finding ".repeat(40)} |`;
  await ann.call("send", { to: "human", text: wide, expect_reply: true });
  const page = await open(world, server, phone);
  for (const [width, height] of [[390, 720], [720, 360]]) {
    await page.setViewportSize({ width, height });
    const share = async (id) => (await page.locator(id).boundingBox()).height / height;
    await page.getByRole("button", { name: "Jobs" }).tap();
    assert.ok((await share("#jobs")) > 0.7);
    await page.button("Answer").tap();
    await page.locator("table").waitFor();
    assert.ok((await share("#scroller")) > 0.65);
    const [row, firstWords] = await page.locator("td").first().evaluate((cell) => {
      const range = new Range();
      range.selectNodeContents(cell);
      return [cell.getBoundingClientRect().top, range.getBoundingClientRect().top];
    });
    assert.ok(firstWords - row < 20, "a wide table looks empty");
  }
});
