// node picture.mjs FILE [light|dark] [WIDTHxHEIGHT]: photographs the page while scripted agents talk.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium, World } from "./world.mjs";

const [file, colorScheme = "light", size = "1240x960"] = process.argv.slice(2);
const [width, height] = size.split("x").map(Number);
const review = `### Two things before you merge
1. **Rows can be skipped.** \`created_at\` is not unique, so the cursor needs the id too:
   \`\`\`diff
   -WHERE created_at > $1
   +WHERE (created_at, id) > ($1, $2)
    ORDER BY created_at, id
   \`\`\`
2. The client must stop when \`next\` is left out:
   \`\`\`ts
   do ({ orders, next } = await api.get("/orders", { cursor: next, limit: 200 }));
   while (next); // not while (orders.length)
   \`\`\``;

const world = new World();
try {
  const server = await world.serve();
  const signs = async (agent, ...events) => {
    for (const event of events) await agent.callTool({ name: "hook", arguments: { event } });
  };
  const api = await world.agentWithBell("api", { about: "Backend, in Go and SQL" });
  const docs = await world.agentWithBell("docs", { about: "Docs, in English and 日本語", project: "handbook" });
  const reviewer = await world.agentWithBell("reviewer", { about: "Reviews diffs for races" });
  const web = await world.agentWithBell("web", { about: "Frontend and tests" });
  for (const name of ["migrate", "spike"]) {
    world.run("register", name);
    writeFileSync(join(world.dir, "agents", name + ".json"), JSON.stringify({ joined: true, seen: new Date(Date.now() - 3 * 86_400_000) }));
  }

  world.run("send", "--as", "human", "api,web", "The order list times out for big customers. Please page it.");
  await api.call("messages");
  await web.call("messages");
  await api.call("emit_change_ping", { summary: "[API_UPDATED] `GET /orders` now pages with `cursor`. The `page` parameter is gone." });
  await web.call("send", { to: "docs", expect_reply: true, text: "Please update the paging section in both languages." });
  await docs.call("messages");
  const request = await api.call("send", { to: "reviewer", expect_reply: true, text: "Could you review the cursor query?" });
  await reviewer.call("messages");
  await reviewer.call("send", { to: "api", reply_to: request.id, text: review });
  await api.call("messages");
  await web.call("send", { to: "human", expect_reply: true, text: "Paging works, and **all 48 tests pass**. Shall I open the pull request?" });
  await signs(api, "UserPromptSubmit");
  await signs(docs, "UserPromptSubmit", "PermissionRequest");
  await signs(reviewer, "UserPromptSubmit", "Stop");
  await signs(web, "UserPromptSubmit", "Stop");

  const browser = await launchChromium();
  world.cleanups.push(() => browser.close());
  const page = await browser.newPage({ colorScheme, viewport: { width, height }, deviceScaleFactor: 1.5, locale: "en-GB", hasTouch: width < 500 });
  await page.goto(server.page);
  await page.getByRole("button", { name: "Reply to web" }).last().click();
  await page.keyboard.insertText("Yes, once api has the fix in.");
  await page.mouse.move(0, 0);
  await page.screenshot({ path: file });
} finally {
  await world.close();
}
