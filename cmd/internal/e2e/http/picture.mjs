// node picture.mjs FILE [FOLDER]: photographs the page while scripted agents talk.
// FILE gets the manual's picture, and FOLDER each screen at a desktop's and a phone's sizes, in light and dark.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium, World } from "./world.mjs";

const [file, folder] = process.argv.slice(2);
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

  const job = (to, text) => world.run("send", "--as", "human", "--expect-reply", to, text);
  const migration = job("api", "Run the migration on staging.");
  const upgrade = job("web", "Upgrade the router to version 7.");
  await api.call("send", { reply_to: migration.id, failed: true, text: "Staging refuses the connection: the certificate of `db-staging` has expired." });
  await web.call("send", { reply_to: upgrade.id, text: "Done. Two routes needed a loader, and the bundle is 14 kB smaller." });
  world.run("messages", "--as", "human");
  job("api", "Add an index for the new cursor, and measure it on the big customers.");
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
  const open = async (width, height, colorScheme) => {
    const page = await browser.newPage({ colorScheme, viewport: { width, height }, deviceScaleFactor: 1.5, locale: "en-GB", hasTouch: width < 800, isMobile: width < 800 });
    await page.goto(server.page + "#view=jobs");
    await page.locator(".job.failed").waitFor();
    return page;
  };
  const reply = async (page) => {
    await page.getByRole("button", { name: "Messages" }).click();
    await page.getByRole("button", { name: "Reply to web" }).last().click();
    await page.keyboard.insertText("Yes, once api has the fix in.");
    await page.mouse.move(0, 0);
    await page.locator("#replying", { hasText: "Paging" }).waitFor();
  };

  const [desk, phone] = [await open(1180, 936, "light"), await open(390, 844, "light")];
  await reply(desk);
  const image = async (page, style) => `<img style="${style}" src="data:image/png;base64,${(await page.screenshot()).toString("base64")}">`;
  const both = await browser.newPage({ viewport: { width: 1660, height: 978 } });
  await both.setContent(`<body style="display: flex; gap: 28px; align-items: center; margin: 20px">
    ${await image(desk, "width: 1180px; border: 1px solid #ccd; border-radius: 10px")}${await image(phone, "width: 390px; border: 10px solid #223; border-radius: 32px")}`);
  await both.screenshot({ path: file });

  for (const [width, height] of folder ? [[1240, 800], [390, 720], [720, 360]] : []) {
    for (const scheme of ["light", "dark"]) {
      const page = await open(width, height, scheme);
      const shoot = (screen) => page.screenshot({ path: join(folder, `${width}-${scheme}-${screen}.png`) });
      await shoot("jobs");
      await page.getByRole("button", { name: "Messages" }).click();
      await page.locator("article.for-you").first().waitFor();
      await shoot("messages");
      await reply(page);
      await shoot("writing");
      await page.goto(server.page + "#search=cursor+id");
      await page.locator("mark").first().waitFor();
      await shoot("search");
      await page.goto(server.page + "#view=agents");
      await page.locator(".agent").first().waitFor();
      await shoot("agents");
      await page.close();
    }
  }
} finally {
  await world.close();
}
