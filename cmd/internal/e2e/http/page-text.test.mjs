import assert from "node:assert/strict";
import { becomes, open, start, test } from "./browser.mjs";
import { seed } from "./world.mjs";

// outline writes an element's children as tag(children), without the colours, the faint marks' own tags and the buttons of code.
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
  await ann.call("send", { to: "bob", text: "txt.\u202eexe \x1b[2J `\u202e` a\u{e0041}\u200b" });
  await ann.call("send", { to: "bob", text: "![logo](icon.svg) [docs](javascript:alert(4))" });
  await page.shows(hostile, hostile, hostile, "txt.\\u202eexe \\u001b[2J `\\u202e` a\\ue0041\\u200b", "![logo](icon.svg) [docs](javascript:alert(4))");
  assert.equal(await page.locator("main, nav").locator("script, img, a").count(), 0);
  assert.equal(await page.locator(".about").textContent(), hostile);
  assert.match((await fetch(server.page)).headers.get("Content-Security-Policy"), /^default-src 'none'; script-src 'self';/);
});

test("Markdown is set as such, and what only looks like it is left alone", async (t) => {
  const { world, server, ann } = await start(t);
  const longCode = "var a = 1\n".repeat(500) + "\nfunc b() {}\n".repeat(200) + "// end";
  const cases = [
    ["# Review\n## Bugs\none\ntwo", "h3(# Review)h4(## Bugs)p(one\ntwo)"],
    ["- **a**\n  - *b*\n- [x] ~~c~~", "p(- strong(a))p(  - em(*b*))p(- [x] s(~~c~~))"],
    ["| a | b |\n|---|--:|\n| `1` | 2 |", "table(thead(tr(th(a)th(b)))tbody(tr(td(code(`1`))td(2))))"],
    ['```ts title="a.ts"\nlet a\n```\nafter', "pre(let a)p(after)"],
    ["~~~\n```\n# no\n~~~\n> quoted", "pre(```\n# no)p(> quoted)"],
    ["1. run\n   ```sh\n   make  it\n   ```\n2. done", "p(1. run)pre(make  it)p(2. done)"],
    ["这是**重要**的，**注意：**这里", "p(这是strong(重要)的，strong(注意：)这里)"],
    ["\ufeff# BOM\r\n\r\n- a\r\n- b", "h3(# BOM)p(- a)p(- b)"],
    ["look\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n- old\n+ new\n\nthanks", "p(look)pre(diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n- old\n+ new)p(thanks)"],
    // Each line of these is shown as it is.
    ...["2. fixed\n5. will not fix\n7) your decision", "- old = 30\n+ new = 60", "web:\n  ports:\n    - 80\ndb: 1", "a.ts:3 let x\n       ~~~~~",
      "SELECT COUNT(*) FROM a; SELECT COUNT(*) FROM b", "**/node_modules/**", "find . -name \\*.go \\", "char *p, *q", "f(**a, b**2)", "handlers[i](event)", ">= 5",
      "2**8**2", "__init__.py", "src/**/*.go and lib/**/*.js", "C:\\src\\.git", "&lt;", "[note]: hidden", "#", "<!-- aside -->", "*".repeat(400) + "deep" + "*".repeat(400)]
      .map((text) => [text, text.split("\n").map((line) => `p(${line})`).join("")]),
    ["```go\n" + longCode + "\n```", `pre(${longCode})`],
    ["|a|b|\n|-|-|\n|`x|y`|last|", "p(|a|b|\n|-|-|\n|code(`x|y`)|last|)"],
  ];
  for (const [text] of cases) await ann.call("send", { to: "bob", text });
  const page = await open(world, server);
  await becomes(() => page.locator("article").count(), cases.length);
  assert.deepEqual(await Promise.all((await page.locator(".text").all()).map(outline)), cases.map(([, wanted]) => wanted));

  await page.button("As written").nth(2).click();
  assert.equal((await page.texts())[2], cases[2][0]);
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
  await copies(page.button("Copy the message").first(), text);

  // A page from another machine has no navigator.clipboard.
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await page.button("Copy code").first().click();
  await page.draft.press("ControlOrMeta+V");
  await becomes(() => page.draft.inputValue(), code);
});

test("no character that carries meaning is lost between any jumble of markup and what is shown", async (t) => {
  const { world, server } = await start(t);
  const page = await open(world, server);
  const { failures, styled } = await page.evaluate(async ({ seed, rounds }) => {
    const { excerpt, prose } = await import("./markdown.js");
    const marks = ["\n", "\n", "\n\n", "\r\n", " ", " ", " ", "  ", "    ", "\t", "*", "**", " **", "** ", "_", "__", "~~", "`", "``", "```", "~~~", "\n```ts\n", "# ", "- ", "+ ", "1. ", "7) ",
      "> ", "|", "\na|b\n-|-\n", "---", "[", "]", "](", "(", ")", "![", '"', "<", ">", "\\", "&amp;", ":", ",", ".", "=", "[x] ", "diff --git ", "@@ -1", "+", "/", "重"];
    const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
    const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    // source gives the pattern of all texts that an element may stand for. These are the only marks that may go.
    const words = (node) => {
      if (node.nodeName === "#text") return literal(node.data);
      const inside = [...node.childNodes].map(words).join("");
      return node.nodeName === "STRONG" && !/^[*/\\]|[*/\\(]$/.test(node.textContent) ? `\\*\\*${inside}\\*\\*` : inside;
    };
    const row = (cells) => `[ \\t]*\\|?\\s*${[...cells].map(words).join("\\s*\\|\\s*")}\\s*\\|?`;
    const source = (element) => {
      if (element.matches("table")) return [...element.rows].map(({ cells }, i) => row(cells) + (i ? "" : "\\s*\\n[-|: \\t]+")).join("\\s*\\n");
      if (!element.matches("figure")) return words(element);
      const code = element.querySelector("pre").textContent.split("\n").map((line) => "[ \\t]*" + literal(line.trim())).join("[ \\t]*\\n");
      return `([ \\t]*(\`{3,}|~~~)[ \\t]*${literal(element.querySelector("figcaption span").textContent)})?\\s*${code}\\s*?(\\n[ \\t]*(\`{3,}|~{3,}))?`;
    };
    const failures = [];
    const styled = new Set();
    for (let round = 0; round < rounds; round++) {
      const text = Array.from({ length: 1 + random(24) }, (_, i) => (random(3) ? marks[random(marks.length)] : `w${i}w`)).join("");
      const shown = prose(text);
      for (const { localName } of shown.querySelectorAll("*")) styled.add(localName);
      // Between two elements a line ends, but for a fence that opens behind a list's marker.
      const pattern = [...shown.children].map((element, i) => (!i ? "" : element.matches("figure") ? "\\s*?" : "\\s*\\n") + source(element)).join("");
      if (!new RegExp(`^(\\s*\\n)?${pattern}\\s*$`).test(text.replaceAll("\r\n", "\n"))) failures.push([text, shown.innerHTML]);
      const kept = (text) => text.replace(/^\s*```\w*\s*$/gm, "").replace(/[\s↵*]/g, "");
      if (kept(text) && kept("." + excerpt(text)) !== "." + kept(text)) failures.push([text, excerpt(text)]);
    }
    return { failures: failures.slice(0, 5), styled: [...styled] };
  }, { seed, rounds: Number(process.env.ROUNDS ?? 1000) });
  assert.deepEqual(failures, []);
  assert.deepEqual(["strong", "em", "code", "pre", "table", "h3"].filter((tag) => !styled.includes(tag)), []);
});
