import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchChromium, World } from "./world.mjs";

const names = ["ann", "bob", "cy", "dee", "eve"];

// fill writes messages around a ring of agents. Each has read all but its last few, except eve, who never reads.
function fill(world, count) {
  const folder = join(world.dir, "logs");
  mkdirSync(folder, { recursive: true });
  const logs = new Map(names.map((name) => [name, { size: 0, pending: "" }]));
  const append = (name, record) => {
    const line = JSON.stringify(record) + "\n";
    logs.get(name).pending += line;
    logs.get(name).size += line.length;
  };
  for (let i = 1; i <= count; i++) {
    const [from, to] = [names[i % 5], names[(i + 1) % 5]];
    const message = { id: "01" + String(i).padStart(24, "0"), time: new Date(1.79e12 + i * 1000).toISOString(), from, to, text: `Message ${i}, about as long as a short remark.` };
    const offset = logs.get(to).size;
    append(to, { kind: "received", ...message });
    append(from, { kind: "sent", ...message, recipients: [to] });
    if (to !== "eve" && i < count - 20) append(to, { kind: "read", through: message.id, offset, last: true });
    for (const [name, log] of i % 10_000 && i < count ? [] : logs) {
      appendFileSync(join(folder, name + ".jsonl"), log.pending);
      log.pending = "";
    }
  }
  return [...logs.values()].reduce((sum, log) => sum + log.size, 0);
}

// The test holds the server to the bytes that it reads. The times are only reported.
test("the page opens on a million messages as on a hundred", { skip: process.platform !== "linux" }, async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const folders = [100, 1_000_000].map((count) => {
    const world = new World(t);
    return { count, world, size: fill(world, count), times: [], reads: [], ticks: [] };
  });
  for (let round = 0; round < 7; round++) {
    for (const { count, world, times, reads, ticks } of folders) {
      const server = await world.serve();
      const page = await browser.newPage();
      await page.goto(server.page);
      times.push(await (await page.waitForFunction((text) => document.body.textContent.includes(text) && performance.now(), `Message ${count},`)).jsonValue());
      reads.push(Number(readFileSync(`/proc/${server.process.pid}/io`, "utf8").match(/rchar: (\d+)/)[1]));
      const [user, system] = readFileSync(`/proc/${server.process.pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
      ticks.push(user + system);
      await page.close();
      await server.stop();
    }
  }
  for (const { count, size, times, reads, ticks } of folders) {
    const megabytes = (bytes) => (bytes / 1e6).toFixed(1) + " MB";
    t.diagnostic(`${count} messages, ${megabytes(size)}: first ${times[0].toFixed()} ms, median ${times.sort((a, b) => a - b)[3].toFixed()} ms, server's CPU ${10 * ticks.sort((a, b) => a - b)[3]} ms, read ${reads.map(megabytes).join(", ")}`);
  }
  // The folder has no saved index, so the first server searches each log for open requests.
  // It also searches eve's for a mark, which that log lacks.
  const [first, ...later] = folders[1].reads;
  const searchedOnce = folders[1].size + statSync(join(folders[1].world.dir, "logs/eve.jsonl")).size;
  assert.ok(Math.max(first - searchedOnce, ...later) < 5e6, "the server read much of the folder");
});

test("a phone opens on the jobs, and on a message long ago, without reading what lies between", { skip: process.platform !== "linux" }, async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const world = new World(t);
  const size = fill(world, 1_000_000);
  const { id } = world.run("send", "--as", "ann", "--expect-reply", "bob", "a job");
  world.run("send", "--as", "bob", "--reply-to", id, "ann", "its answer");
  world.run("agents"); // which saves each log's index
  const server = await world.serve();
  const page = await browser.newPage({ viewport: { width: 390, height: 720 } });
  await page.goto(server.page);
  await page.getByText("its answer").waitFor();
  const read = () => Number(readFileSync(`/proc/${server.process.pid}/io`, "utf8").match(/rchar: (\d+)/)[1]);
  const forJobs = read();
  await page.goto(`http://${server.addr}/#at=01${"1000".padStart(24, "0")}`);
  await page.getByText("Message 999,").waitFor();
  const forPast = read() - forJobs;
  t.diagnostic(`of ${(size / 1e6).toFixed()} MB, read ${(forJobs / 1e6).toFixed(1)} for the jobs and ${(forPast / 1e6).toFixed(1)} for the past`);
  assert.ok(Math.max(forJobs, forPast) < 5e6, "the server read much of the folder");
});
