import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, open, start } from "./browser.mjs";

// outline writes an element's children as tag(children), without the colours and the buttons of code.
const outline = (locator) => locator.evaluate((root) => {
  const write = (node) => {
    if (node.nodeName === "FIGURE") return `pre(${node.querySelector("pre").textContent})`;
    if (node.nodeName === "#text" || node.nodeName === "SPAN") return node.textContent;
    return `${node.localName}(${[...node.childNodes].map(write).join("")})`;
  };
  return [...root.childNodes].map(write).join("");
});

test("text is only ever text", async (t) => {
  const { world, server, ann } = await start(t);
  const hostile = `<script>alert(1)</script><img src=x onerror=alert(2)><a href="javascript:alert(3)">x</a>`;
  await ann.call("join", { name: "ann", about: hostile });
  const first = await ann.call("send", { to: "human,bob", text: hostile, expect_reply: true });
  const page = await open(world, server);
  await ann.call("send", { to: "bob", text: "```html\n" + hostile + "\n```", reply_to: first.id });
  await ann.call("emit_change_ping", { summary: hostile, tag: "<img src=x>" });
  await ann.call("send", { to: "bob", text: "txt.\u202eexe \x1b[2J `\u202e`" });
  await ann.call("send", { to: "bob", text: "![logo](icon.svg) [docs](javascript:alert(4))" });
  await page.shows(hostile, hostile, hostile, "txt.\\u202eexe \\u001b[2J \\u202e", "[image: logo] (icon.svg) docs (javascript:alert(4))");
  assert.equal(await page.locator("main, nav").locator("script, img, a").count(), 0);
  assert.equal(await page.locator(".about").textContent(), hostile);
  assert.match((await fetch(server.page)).headers.get("Content-Security-Policy"), /^default-src 'none'; script-src 'self';/);
});

test("Markdown is set as such, and no word is lost to it", async (t) => {
  const { world, server, ann } = await start(t);
  const longCode = "var a = 1\n".repeat(500) + "\nfunc b() {}\n".repeat(200) + "// end";
  const cases = [
    ["# Review\n## Bugs\none\ntwo", "h3(Review)h4(Bugs)p(one\ntwo)"],
    ["- a\n  - *b*\n- [x] ~~c~~\n\n3. d", "ul(li(aul(li(em(b))))li(☑ s(c)))ol(li(d))"],
    ["| a | b |\n|---|--:|\n| `1` | 2 |", "table(thead(tr(th(a)th(b)))tbody(tr(td(code(1))td(2))))"],
    ['```ts title="a.ts"\nlet a\n```\nafter', "pre(let a)p(after)"],
    ["~~~\n```\n# no\n~~~\n> quoted", "pre(```\n# no)blockquote(p(quoted))"],
    ["1. run\n   ```sh\n   make  it\n   ```\n2. done", "ol(li(runpre(make  it))li(done))"],
    ["这是**重要**的，**注意：**这里", "p(这是strong(重要)的，strong(注意：)这里)"],
    ["\ufeff# BOM\r\n\r\n- a\r\n- b", "h3(BOM)ul(li(a)li(b))"],
    ["look\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n- old\n+ new\n\nthanks", "p(look)pre(diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n- old\n+ new)p(thanks)"],
    ...["2**8**2", "__init__.py", "src/**/*.go and lib/**/*.js", "**/*.go", "C:\\src\\.git", "&lt;", "[note]: hidden", "#", "<!-- aside -->", ">".repeat(200) + "deep",
      "*".repeat(400) + "deep" + "*".repeat(400)]
      .map((text) => [text, `p(${text})`]),
    ["```go\n" + longCode + "\n```", `pre(${longCode})`],
    ["|a|b|\n|-|-|\n|`x|y`|last|", "table(thead(tr(th(a)th(b)))tbody(tr(td(|`x|y`|last|))))"],
  ];
  for (const [text] of cases) await ann.call("send", { to: "bob", text });
  const page = await open(world, server);
  await becomes(() => page.locator("article").count(), cases.length);
  assert.deepEqual(await Promise.all((await page.locator(".text").all()).map(outline)), cases.map(([, wanted]) => wanted));
});

test("code and diffs are coloured, and copied as written", async (t) => {
  const { world, server, ann } = await start(t);
  const code = 'func main() {\n\tprint("a  b") // <&>\n}';
  const diff = "--- a/x.sql\r\n+++ b/x.sql\r\n@@ -1,2 +1,2 @@\r\n same\r\n--- old\r\n+new\r\n";
  const long = "line\n".repeat(3000) + "last";
  const text = "**See**:\n```Go\n" + code + "\n```\n```diff\n" + diff + "```";
  await ann.call("send", { to: "bob", text });
  await ann.call("send", { to: "bob", text: "```\n" + long + "\n```" });
  const page = await open(world, server, { permissions: ["clipboard-read", "clipboard-write"] });

  const colours = new Set();
  for (const part of ["pre >> text=func", 'pre >> text=a  b', ".diff.added", ".diff.removed", "pre >> text=same"]) {
    colours.add(await page.locator(part).evaluate((element) => getComputedStyle(element).color));
  }
  assert.equal(colours.size, 5);

  const copies = async (button, wanted) => {
    await button.click();
    await becomes(() => page.evaluate(() => navigator.clipboard.readText()), wanted);
  };
  for (const [i, wanted] of [code, diff, long].entries()) await copies(page.button("Copy code").nth(i), wanted);
  await copies(page.button("Copy as written").first(), text);

  // A page from another machine has no navigator.clipboard.
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await page.button("Copy code").first().click();
  await page.draft.press("ControlOrMeta+V");
  await becomes(() => page.draft.inputValue(), code);
});

test("any jumble of markup is drawn, with all of its words", async (t) => {
  const { world, server } = await start(t);
  const page = await open(world, server);
  const failures = await page.evaluate(async () => {
    const { excerpt, prose } = await import("./markdown.js");
    const marks = ["\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "*", "**", "_", "__", "~~", "`", "```", "~~~", "```ts\n", "# ", "- ", "1. ", "> ", "|", "\n|-|-|\n", "---",
      "[", "]", "](", ")", "![", ' "', '"', "<", ">", "<a:", "\\", "&", ":", "[x] ", "diff --git ", "@@ -1", "+", "/", "重", "\0"];
    let seed = 1;
    const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
    const failures = [];
    for (let round = 0; round < 3000; round++) {
      const parts = Array.from({ length: 1 + random(24) }, (_, i) => (random(3) ? marks[random(marks.length)] : `w${i}w`));
      const text = parts.join("");
      excerpt(text);
      const shown = prose(text).textContent;
      if (parts.some((part) => part[0] === "w" && !shown.includes(part))) failures.push([text, shown]);
    }
    return failures.slice(0, 5);
  });
  assert.deepEqual(failures, []);
});
