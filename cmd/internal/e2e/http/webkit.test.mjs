// The page's main jobs in WebKit, Safari's engine, through its WebDriver. It needs a display: run it under xvfb-run.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { playClaude } from "./claude.mjs";
import { until, World } from "./world.mjs";

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

// launchWebKit returns a function that sends a WebDriver command to a new window.
async function launchWebKit(world) {
  const port = await freePort();
  const { PATH, DISPLAY, XAUTHORITY } = process.env;
  const driver = spawn("WebKitWebDriver", ["--port=" + port], { env: { PATH, DISPLAY, XAUTHORITY, HOME: world.root, TMPDIR: world.root }, stdio: "ignore", detached: true });
  world.cleanups.push(() => process.kill(-driver.pid, "SIGKILL"));
  const command = async (path, body) => {
    const response = await fetch(`http://127.0.0.1:${port}/${path}`, body && { method: "POST", body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error} ${value.message}`);
    return value;
  };
  await until("the driver answers", () => command("status").catch(() => false));
  const { sessionId } = await command("session", { capabilities: {} });
  return (path, body) => command(`session/${sessionId}/${path}`, body);
}

test("in WebKit at a phone's size: follow a link, answer, give a job, see it end, search, pair, allow a command, and dismiss a stall", async (t) => {
  const world = new World(t);
  const server = await world.serve();
  const alertOf = world.recordAlerts(server.page);
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const browser = await launchWebKit(world);
  const evaluate = (script, ...args) => browser("execute/sync", { script, args });
  const shows = (selector, text) => until(`${selector} shows ${text}`, () => evaluate(
    "return [...document.querySelectorAll(arguments[0])].some((element) => element.getClientRects().length && element.textContent.includes(arguments[1]))", selector, text));
  const act = async (selector, action, body) => {
    await shows(selector, "");
    const [element] = Object.values(await browser("element", { using: "css selector", value: selector }));
    await browser(`element/${element}/${action}`, body);
  };
  const click = (selector) => act(selector, "click", {});
  const type = (selector, text) => act(selector, "value", { text });
  // SHOTS names a folder for screenshots.
  const photograph = async (name) => {
    if (!process.env.SHOTS) return;
    await browser("execute/async", { script: "setTimeout(arguments[0], 1000)", args: [] });
    writeFileSync(`${process.env.SHOTS}/webkit-${name}.png`, await browser("screenshot"), "base64");
  };

  // Nobody works on this one, so it stalls while the rest goes on.
  const [lead, worker] = [await world.agent("lead"), await world.agent("worker")];
  await lead.call("send", { to: "worker", text: "review it", expect_reply: true });
  await Promise.all([lead.close(), worker.close()]);
  const question = await ann.call("send", { to: "human", expect_reply: true, text: "**Which** first?\n2. `rm *.tmp`\n5. keep\n```go\nfunc a() {}\n```" });
  await browser("window/rect", { width: 390, height: 800 });
  await browser("url", { url: server.page });
  await shows("#waiting", "Which first?");
  await photograph("jobs");

  await browser("url", { url: `http://${server.addr}/health` });
  await browser("url", { url: (await alertOf("message")).url });
  await shows("article .hanging", "5. keep");
  await shows("#replying", "Which first?");
  await type("textarea", "the second");
  await browser("refresh", {});
  await shows("#replying", "Which first?");
  await photograph("thread");
  await click("#send");
  await shows("#outcome", "That answered the request");
  assert.deepEqual((await ann.call("messages")).messages.map(({ text, reply_to: id }) => [text, id]), [["the second", question.id]]);

  await click("#tabs [value=jobs]");
  await click("textarea");
  await type("textarea", "build it");
  await type("[name=to]", "bob");
  await click("#send");
  await shows("#under-way", "build it");
  const [job] = (await bob.call("messages")).messages;
  await bob.call("send", { reply_to: job.id, text: "It builds." });
  await shows("#ended", "It builds.");

  await click("#find");
  await type("#search", "it build");
  await shows("article mark", "build");
  await photograph("search");
  await click("article .around");
  await shows("article", "the second");

  const cy = await playClaude(world, "cy");
  const decision = cy.ask("Bash", { command: "true\n".repeat(25) + "make deploy" });
  await evaluate("localStorage.clear()");
  await browser("url", { url: world.run("serve", "--pair").pair });
  await shows(".dialog", "make deploy");
  await photograph("dialog");
  await click(".dialog .onward");
  await click(".dialog .allow[aria-disabled=false]");
  assert.deepEqual(await decision, { behavior: "allow" });
  await shows("#outcome", "Allowed cy's Bash once.");

  await browser("url", { url: (await alertOf("stalled", 240_000)).url });
  await shows(".stall.marked", "lead waits for worker");
  await photograph("stall");
  await click(".stall .card-actions button");
  await until("the stall is gone", () => evaluate("return !document.querySelector('.stall')"));
});
