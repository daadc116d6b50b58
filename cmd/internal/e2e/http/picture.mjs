// node picture.mjs FILE [light|dark] [WIDTHxHEIGHT]: photographs the page while scripted agents talk.
import { createServer } from "node:net";
import { join } from "node:path";
import { launchChromium, until, World } from "./world.mjs";

const [file, colorScheme = "light", size = "1240x900"] = process.argv.slice(2);
const [width, height] = size.split("x").map(Number);
const world = new World();
try {
  const server = await world.serve();
  const inbox = { CLAUDE_CODE_MESSAGING_SOCKET: join(world.root, process.pid + ".sock"), CLAUDE_CODE_MESSAGING_TOKEN: "none" };
  createServer((bell) => bell.resume()).listen(inbox.CLAUDE_CODE_MESSAGING_SOCKET).unref();
  const claude = await world.agent("claude", { about: "Backend, in Go and SQL", cli: "claude-code", env: inbox });
  const codex = await world.agent("codex", { about: "Frontend and tests" });
  const gemini = await world.agent("gemini", { about: "Docs, in English and 日本語", project: "handbook" });
  const reviewer = await world.agent("reviewer", { about: "Reviews diffs for races" });
  await reviewer.close();

  world.run("send", "--as", "human", "claude,codex", "The order list times out for big customers. Please page it, and keep each other posted.");
  await claude.call("messages");
  await claude.call("emit_change_ping", { summary: "[API_UPDATED] `GET /orders` now pages with `cursor`. The `page` parameter is gone." });
  const question = await codex.call("send", { to: "claude", expect_reply: true, text: "What does `next` hold on the last page? My loop needs to know when to stop." });
  await claude.call("send", {
    to: "codex", reply_to: question.id,
    text: "It is left out, so this is all you need:\n```ts\ndo {\n  ({ orders, next } = await api.orders({ cursor: next }));\n  rows.push(...orders);\n} while (next);\n```",
  });
  await codex.call("send", { to: "gemini", text: "Could you update the paging section in both languages?" });
  const [request] = (await gemini.call("messages")).messages;
  await gemini.call("send", { to: "codex", reply_to: request.id, text: "更新しました。「`next` がなければ最後のページです」と明記しています。" });
  await codex.call("messages");
  await claude.call("send", { to: "reviewer", text: "When you are back: please check the cursor query for skipped rows.", quiet: true });
  await codex.call("send", { to: "human", expect_reply: true, text: "Paging works from end to end, and **all 48 tests pass**. Shall I open the pull request?" });
  codex.call("messages", { wait: 60 }).catch(() => {});
  await until("codex listens", () => world.run("agents").agents.some((agent) => agent.waiting));

  const browser = await launchChromium();
  world.cleanups.push(() => browser.close());
  const page = await browser.newPage({ colorScheme, viewport: { width, height }, deviceScaleFactor: 1.5, locale: "en-GB", hasTouch: width < 500 });
  await page.goto(server.page);
  await page.getByText("Shall I open").waitFor();
  await page.screenshot({ path: file });
} finally {
  await world.close();
}
