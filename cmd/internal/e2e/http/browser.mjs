// What the tests of the page share.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { launchChromium, patience, until, World } from "./world.mjs";

const browser = await launchChromium();

// The tests mostly wait, and Node runs side by side only those of one suite. So they are gathered until all files have loaded.
const tests = [];
export const test = (name, run) => tests.push([name, run]);
setImmediate(() => describe("the page", { concurrency: 4 }, () => {
  after(() => browser.close());
  for (const [name, run] of tests) it(name, run);
}));

export async function start(t) {
  const world = new World(t);
  const server = await world.serve();
  return { world, server, ann: await world.agent("ann", { about: "draws" }) };
}

// newPage opens a blank tab, in a new browser or beside another tab. The test fails if it throws, breaks its policy or asks another host for anything.
export async function newPage(world, server, options) {
  const context = options?.beside?.context() ?? (await browser.newContext(options));
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(patience);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push("dialog: " + dialog.message()));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).host !== server.addr && faults.push(request.url()));
  world.cleanups.unshift(() => assert.deepEqual(faults, []));
  world.cleanups.push(() => context.close());

  page.to = page.getByRole("combobox", { name: "To" });
  page.draft = page.getByRole("textbox", { name: "Message" });
  page.button = (name) => page.getByRole("button", { name, exact: true });
  page.agent = (name) => page.locator(`.agent[name="${name}"]`);
  page.entry = (text) => page.locator("article", { has: page.locator(".text", { hasText: text }) });
  page.live = () => page.locator("[data-status=Live]").waitFor();
  page.drafts = () => page.locator("#drafts .label").allTextContents();
  // says gives what the form shows of its draft: the recipients, the quote and the text.
  page.says = () => page.evaluate(() => {
    const { to, replying, text } = document.forms.message.elements;
    return [to.value, replying.hidden ? "" : replying.textContent, text.value];
  });
  page.texts = () => page.locator("article .text").evaluateAll((all) => all.map((text) => (text.querySelector("pre") ?? text).textContent));
  page.shows = (...texts) => becomes(page.texts, texts);
  // write types into whatever has the focus, sends it, and waits until the server has it.
  page.write = async (text) => {
    await page.keyboard.insertText(text);
    await page.keyboard.press("Enter");
    await page.locator("#drafts .late").waitFor({ state: "detached" });
    await page.getByRole("list", { name: "Sent" }).waitFor();
  };
  return page;
}

export async function open(world, server, options) {
  const page = await newPage(world, server, options);
  await page.goto(server.page);
  await page.live();
  return page;
}

// becomes waits until a function gives the wanted value, and shows the difference if it never does.
export function becomes(get, wanted) {
  return until("it is as wanted", async () => isDeepStrictEqual(await get(), wanted)).catch(async () => assert.deepEqual(await get(), wanted));
}

export const phone = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

export const newest = (world) => world.run("history").history[0];

// idAt makes the id of a message that was sent at a time.
const idAt = (time, i) => [...Date.parse(time).toString(32).padStart(10, "0")].map((digit) => "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[parseInt(digit, 32)]).join("") + String(i).padStart(16, "0");

// writeOld appends messages to a log as another program might, one for each of the times.
export function writeOld(world, to, times, fields) {
  const line = (time, i) => JSON.stringify({ kind: "received", id: idAt(time, i), time, from: "ann", to, text: `old ${i}.`, ...fields }) + "\n";
  mkdirSync(join(world.dir, "logs"), { recursive: true });
  appendFileSync(join(world.dir, "logs", to + ".jsonl"), times.map(line).join(""));
}
