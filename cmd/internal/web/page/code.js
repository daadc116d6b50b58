// Blocks of code and diffs: finding, colouring and copying them.
import { copyButton, h } from "./dom.js";
import { highlighter } from "./libraries.js";

// Colouring can take time that grows with the square of the code. So it goes by pieces, which end
// between two top-level definitions if they can, and larger code stays plain.
const piece = /[^]{1,4096}(\n\n(?=\S)|$)|[^]{1,4096}\n/g;
const maxColoured = 64 << 10;
const maxColouredLine = 1000;

const diffStart = /^(diff --git |--- .*\n\+\+\+ |@@ -\d)/;
const diffHeader = /^(diff |index |--- |\+\+\+ |(new|deleted) file |(old|new) mode |similarity |rename |copy |Binary files )/;
const hunkLine = /^[-+ @\\]/;

const languageOf = (token) => token.info.trim().match(/^[\w+#-]*/)[0].toLowerCase();
const isDiff = (token) => ["diff", "patch"].includes(languageOf(token)) || (!token.info.trim() && diffStart.test(token.content));

// codeBlock draws a token of code. getCode gives what its button copies.
export function codeBlock(token, getCode) {
  const code = token.content.replace(/\n$/, "");
  return h("figure.code", {},
    h("figcaption", {}, h("span", {}, token.info.trim()), copyButton("Copy code", getCode)),
    h("pre", { tabIndex: 0 }, h("code", {}, isDiff(token) ? diffLines(code) : coloured(code, languageOf(token)))),
  );
}

// codeOf returns a token's code as the text has it. Only a diff keeps its last newline: a patch
// needs that, and a command that is pasted with one runs at once.
export function codeOf(token, text) {
  const endings = text.match(/\r\n?|\n/g) ?? [];
  let line = token.map[0] + (token.markup ? 1 : 0); // after the fence
  const code = token.content.replace(/\n/g, () => endings[line++] ?? "\n");
  return isDiff(token) ? code.replace(/(?<!\n)$/, "\n") : code.replace(/\r?\n$/, "");
}

function coloured(code, language) {
  const isSmall = code.length <= maxColoured && code.split("\n").every((line) => line.length <= maxColouredLine);
  if (!code || !isSmall || !highlighter.registered(language)) return code;
  return code.match(piece).flatMap((text) => highlighter.highlight(language, text).children).map(colouredPart);
}

function colouredPart(node) {
  return node.type === "text" ? node.value : h("span." + node.properties.className[0], {}, node.children.map(colouredPart));
}

function diffLines(code) {
  const lines = code.split(/(?<=\n)/);
  return lines.map((line, i) => h("span.diff" + kindOfLine(line, lines[i - 1] ?? "", lines[i + 1] ?? ""), {}, line));
}

function kindOfLine(line, previous, next) {
  // Only as a pair do these name files: a comment that is taken out of SQL also starts with "--- ".
  if (line.startsWith("--- ")) return next.startsWith("+++ ") ? ".file" : ".removed";
  if (line.startsWith("+++ ")) return previous.startsWith("--- ") ? ".file" : ".added";
  if (diffHeader.test(line)) return ".file";
  return { "+": ".added", "-": ".removed", "@": ".hunk" }[line[0]] ?? "";
}

// unfencedDiff is a rule for the parser. What `git diff | earshot send --stdin` appends has no fence.
export function unfencedDiff(state, first, limit, onlyAsking) {
  const line = (n) => (n < limit ? state.src.slice(state.bMarks[n], state.eMarks[n]) : "");
  if (state.blkIndent > 0 && state.sCount[first] >= state.blkIndent) return false; // it starts at the margin, and not behind a list's marker
  if (!diffStart.test(line(first) + "\n" + line(first + 1))) return false;
  if (onlyAsking) return true;
  const isDiffLine = (text) => hunkLine.test(text) || diffHeader.test(text);
  // An empty line is context that lost its space, unless prose or a list follows.
  const continues = (n) => isDiffLine(line(n)) || (!line(n) && isDiffLine(line(n + 1)) && !line(n + 1).startsWith("- "));
  let end = first + 1;
  while (continues(end)) end++;
  Object.assign(state.push("fence", "code", 0), { info: "diff", content: state.getLines(first, end, 0, true), map: [first, end] });
  state.line = end;
  return true;
}
