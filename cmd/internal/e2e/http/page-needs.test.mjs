import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { becomes, newPage, open, start, test } from "./browser.mjs";

const needs = (page) => page.locator(".need .excerpt").allTextContents();
const sign = (agent, event) => agent.callTool({ name: "hook", arguments: { event } });

// openWithNotifications allows them, and lists each that the page makes as [title, body, whether the page has closed it].
async function openWithNotifications(world, server) {
  const page = await newPage(world, server);
  await page.addInitScript(() => {
    window.made = [];
    window.Notification = class extends Notification {
      static permission = "granted"; // the headless shell allows none
      constructor(...args) {
        super(...args);
        window.made.push(this);
      }
      close() {
        this.closed = true;
        super.close();
      }
    };
  });
  page.notifications = () => page.evaluate(() => window.made.map(({ title, body, closed }) => [title, body, closed ?? false]));
  await page.goto(server.page);
  await page.live();
  return page;
}

test("what needs the person is listed and counted, until it is read or answered", async (t) => {
  const { world, server, ann } = await start(t);
  const bob = await world.agent("bob", { cli: "claude-code" });
  for (const text of ["FYI **one**", "FYI two", "FYI three"]) await ann.call("send", { to: "human", text });
  await ann.call("send", { to: "bob", text: "not for you" });
  const question = await ann.call("send", { to: "human", text: "which colour?", expect_reply: true });
  await sign(bob, "UserPromptSubmit");
  await sign(bob, "PermissionRequest");
  const page = await open(world, server);
  await becomes(() => needs(page), ["which colour?", "A dialog opened in its terminal, and may still wait.", "FYI one", "FYI two", "FYI three"]);
  assert.equal(await page.title(), "(4) earshot"); // a dialog counts after 30 s

  await sign(bob, "Stop");
  await page.locator(".need", { hasText: "FYI two" }).getByLabel("Mark as read").click();
  await becomes(() => needs(page), ["which colour?", "FYI one", "FYI three"]);
  await page.entry("FYI one").getByText("Mark read").click();
  await becomes(() => needs(page), ["which colour?", "FYI three"]);
  await page.button("Mark all read").click();
  await becomes(() => needs(page), ["which colour?"]);
  assert.deepEqual(world.run("messages", "--as", "human").messages, []);
  await becomes(() => page.title(), "(1) earshot");

  await page.locator(".need").getByText("which colour?").click();
  await page.write("blue");
  await page.getByText("That answered the request").waitFor();
  await becomes(() => page.title(), "earshot");
  assert.equal((await ann.call("messages")).messages[0].reply_to, question.id);

  await ann.call("send", { to: "human", text: "hush", quiet: true });
  await becomes(() => needs(page), ["hush"]);
  assert.equal(await page.locator("#need-count").textContent(), "nothing urgent");
  assert.equal(await page.title(), "earshot");
});

test("a notification comes for new mail and a long dialog, and goes when that is dealt with", async (t) => {
  const { world, server, ann } = await start(t);
  const bob = await world.agent("bob", { cli: "claude-code" });
  await ann.call("send", { to: "human", text: "from before" });
  const page = await openWithNotifications(world, server);
  await sign(bob, "UserPromptSubmit");
  await sign(bob, "PermissionRequest");
  await ann.call("send", { to: "human", text: "hush", quiet: true });
  await ann.call("send", { to: "human", text: "which `colour`?", expect_reply: true });
  await becomes(() => needs(page), ["which `colour`?", "A dialog opened in its terminal, and may still wait.", "from before", "hush"]);
  assert.equal(await page.title(), "(2) earshot");
  assert.equal(await page.locator("#need-count").textContent(), "2");
  assert.deepEqual(await page.notifications(), [["ann asks you", "which `colour`?", false]]);

  await page.evaluate(() => window.made[0].dispatchEvent(new Event("click")));
  await page.write("blue");
  // The dialog is made a minute old, rather than waited for.
  const path = join(world.dir, "agents/bob.json");
  process.kill(bob.transport.pid, "SIGSTOP");
  writeFileSync(path, readFileSync(path, "utf8").replace(/"activity_since":"[^"]+"/g, `"activity_since":"${new Date(Date.now() - 60_000).toISOString()}"`));
  try {
    await becomes(page.notifications, [["ann asks you", "which `colour`?", true], ["bob is blocked", "A dialog opened in its terminal, and may still wait.", false]]);
  } finally {
    process.kill(bob.transport.pid, "SIGCONT");
  }
});

test("a dialog that may have closed can be dismissed", async (t) => {
  const { world, server } = await start(t);
  const bob = await world.agent("bob", { cli: "claude-code" });
  const page = await open(world, server);
  await sign(bob, "UserPromptSubmit");
  await sign(bob, "PermissionRequest");
  await page.locator(".need.blocked").getByRole("button", { name: "Dismiss" }).click();
  await becomes(() => needs(page), []);
});

test("a redacted text is gone from an open page, also if the server was away", async (t) => {
  const { world, server, ann } = await start(t);
  await world.agent("bob");
  const page = await openWithNotifications(world, server);
  const everything = () => page.evaluate(() => JSON.stringify([
    document.documentElement.outerHTML, { ...localStorage }, { ...sessionStorage }, history.state,
    window.made.filter(({ closed }) => !closed).map(({ body }) => body),
  ]));
  const leak = await ann.call("send", { to: "human,bob", text: "the key is hunter2 " + "and more ".repeat(2000), expect_reply: true });
  await ann.call("send", { to: "bob", text: "see above", reply_to: leak.id, quiet: true });
  const second = await ann.call("send", { to: "bob", text: "the other is swordfish" });
  await page.getByRole("button", { name: "Show all" }).click();
  await page.entry("hunter2").getByRole("button", { name: "Reply to" }).click();
  await page.keyboard.insertText("my draft");
  for (const place of [".need", ".owed", ".quote", "#replying"]) await page.locator(place, { hasText: "hunter2" }).waitFor();

  await page.keyboard.press("Tab");
  await page.keyboard.press("j");
  await page.locator(".job", { hasText: "hunter2" }).waitFor();
  await page.goBack();
  await page.entry("hunter2").waitFor();

  world.run("redact", leak.id);
  await page.shows("[redacted]", "see above", "the other is swordfish");
  assert.doesNotMatch(await everything(), /hunter2/);
  assert.equal(await page.draft.inputValue(), "my draft");

  await server.stop();
  world.run("redact", second.id);
  await world.serve(server.addr);
  await page.shows("[redacted]", "see above", "[redacted]");
  assert.doesNotMatch(await everything(), /hunter2|swordfish/);
});
