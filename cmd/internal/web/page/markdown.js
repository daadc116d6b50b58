// Styles a text as Markdown, and never rewrites it. Agents write commands, diffs and YAML without fences, so every
// line keeps its indentation, its number and its marks. Only fences, a table's rules and a plain **bold** give way to their look.
// No HTML is ever made, and nothing that a peer wrote can be clicked, or is fetched.
import { codeBlock, codeOf, unfencedDiff } from "./code.js";
import { add, h } from "./dom.js";
import { cjkFriendly, MarkdownIt } from "./libraries.js";

// Lists are parsed only to find the code and the tables in them.
const parser = new MarkdownIt("zero").use(cjkFriendly).enable(["table", "fence", "list", "heading", "backticks", "emphasis", "strikethrough"]);
parser.block.ruler.before("table", "unfenced_diff", unfencedDiff, { alt: ["paragraph"] });

// Setting a longer text would take seconds.
const maxLength = 128 << 10;
const maxLines = 5000;

const lineEnd = /\r\n?|\n/;
const withoutBOM = (text) => text.replace(/^\ufeff/, "");
const faint = (text) => h("span.faint", {}, text);

/** The text exactly as it was written. */
export const verbatim = (text) => h("div.text", {}, h("p.fixed", {}, text));

/**
 * @param {string} text may be the start of a longer one
 * @param {() => Promise<string>} getWhole fetches that, for copying
 */
export function prose(text, getWhole) {
  const lines = withoutBOM(text).split(lineEnd);
  if (text.length > maxLength || lines.length > maxLines) return verbatim(text);
  const parts = [];
  let next = 0;
  for (const { start, end, token, rows } of blocksOf(text)) {
    parts.push(...plainLines(lines.slice(next, start)));
    if (rows) {
      parts.push(table(rows));
    } else {
      const listMarker = lines[start].slice(0, lines[start].indexOf(token.markup));
      parts.push(...plainLines([listMarker]), codeBlock(token, async () => codeAt(await getWhole(), start)));
    }
    next = end;
  }
  const element = h("div.text", {}, parts, plainLines(lines.slice(next)));
  return element.querySelector("pre:not(:has(code:empty)), p, td, th, h3, h4, h5, h6") ? element : verbatim(text);
}

// blocksOf finds the code and the tables, with the lines that they take.
function blocksOf(text) {
  const lines = withoutBOM(text).split(lineEnd);
  const blocks = [];
  const tokens = [];
  parser.block.parse(lines.join("\n"), parser, {}, tokens);
  for (const token of tokens) {
    const [start, end] = token.map ?? [];
    if (token.type === "fence" && isCode(token, lines[end - 1])) blocks.push({ start, end, token });
    const rows = token.type === "table_open" && rowsOf(lines.slice(start, end));
    if (rows) blocks.push({ start, end, rows });
  }
  return blocks;
}

// Compilers underline with tildes, so those are a fence only as a pair of three.
const isCode = ({ markup, map }, lastLine) => !markup.startsWith("~") || (markup === "~~~" && map[1] - map[0] > 1 && lastLine.trim() === markup);

const codeAt = (text, line) => codeOf(blocksOf(text).find(({ start }) => start === line).token, text);

// rowsOf splits a table's lines into cells. If a stray | gives a row too many or too few, it is no table.
function rowsOf(lines) {
  const rows = lines.map((line) => line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim()));
  const cutsCode = (cell) => cell.split("`").length % 2 === 0;
  return rows.every((row) => row.length === rows[1].length && !row.some(cutsCode)) && rows;
}

function table([head, rule, ...body]) {
  const alignment = (i) => (rule[i].endsWith(":") ? (rule[i].startsWith(":") ? ".centre" : ".end") : "");
  const row = (tag, cells) => h("tr", {}, cells.map((cell, i) => h(tag + alignment(i) + (cell.length > 30 ? ".wordy" : ""), {}, inline(cell))));
  return h("table", { tabIndex: 0 }, h("thead", {}, row("th", head)), h("tbody", {}, body.map((cells) => row("td", cells))));
}

// plainLines gives a heading, a list's item or an indented line an element of its own, and joins the others.
function plainLines(lines) {
  const elements = [];
  let paragraph = null;
  let isAfterGap = false;
  for (const line of lines) {
    if (!line.trim()) {
      paragraph = null;
      isAfterGap = true;
      continue;
    }
    const own = heading(line) ?? rule(line) ?? hanging(line);
    if (paragraph && !own) {
      add(paragraph, ["\n", inline(line)]);
      continue;
    }
    paragraph = own ? null : h("p", {}, inline(line));
    elements.push(own ?? paragraph);
    elements.at(-1).classList.toggle("apart", isAfterGap);
    isAfterGap = false;
  }
  return elements;
}

// A message's headings rank below the page's own.
function heading(line) {
  const [marks] = line.match(/^#{1,6} (?=\S)/) ?? [];
  return marks ? h("h" + Math.min(6, marks.length + 1), {}, faint(marks), inline(line.slice(marks.length))) : null;
}

const rule = (line) => (/^-{3,}$/.test(line) ? h("p.rule", {}, line) : null);

// hanging sets a line's indentation and marker in a fixed width, behind which the rest of it wraps.
function hanging(line) {
  const [lead] = line.match(/^[ \t]*((?:[-+*>]|\d{1,9}[.)]) +)?/);
  if (!lead) return null;
  const element = h("p.hanging", {}, h("span.lead", {}, lead), inline(line.slice(lead.length)));
  element.style.setProperty("--columns", lead.replaceAll("\t", "    ").length);
  return element;
}

// inline returns the nodes for a line's words.
function inline(line) {
  if (!/[*_`~]/.test(line)) return [line];
  const tokens = parser.parseInline(line, {})[0].children.filter(({ type, content }) => type !== "text" || content);
  if (tokens.some(({ level }) => level > 8)) return [line];
  const written = tokens.map((token) => (token.nesting ? token.markup : token.markup + token.content + token.markup));
  const open = [{ nodes: [] }];
  let at = 0;
  for (const [i, token] of tokens.entries()) {
    // The parser takes one space from each end of `` ` ``.
    const length = written[i].length + (token.type === "code_inline" && !line.startsWith(written[i], at) ? 2 : 0);
    if (token.nesting > 0) {
      open.push({ nodes: [], start: at });
    } else if (token.nesting < 0) {
      const { nodes, start } = open.pop();
      open.at(-1).nodes.push(emphasis(token, nodes, line, start, at + length));
    } else {
      open.at(-1).nodes.push(leaf(token, line.slice(at, at + length)));
    }
    at += length;
  }
  return open[0].nodes;
}

function leaf({ type, markup }, written) {
  return type === "code_inline" ? h("code", {}, faint(markup), written.slice(markup.length, -markup.length), faint(markup)) : written;
}

// emphasis styles what lies between two marks only if that is words, unlike in COUNT(*), **/*.go, 2**8**2 or __init__.py.
function emphasis({ tag, markup }, nodes, line, start, end) {
  const inside = line.slice(start + markup.length, end - markup.length);
  const isEdge = (character = " ", punctuation) => /\s/.test(character) || punctuation.includes(character) || character > "\u2000";
  const standsApart = isEdge(line[start - 1], "([") && isEdge(line[end], ".,:;!?)]") && !/^[.:]\w/.test(line.slice(end, end + 2));
  const isWords = /^[\p{L}\p{N}\p{Emoji_Presentation}`"“'(\[#$@]/u.test(inside) && !/[\\/,=(*]$/.test(inside) && markup !== "__";
  if (!standsApart || !isWords) return [markup, nodes, markup];
  return markup === "**" ? h(tag, {}, nodes) : h(tag, {}, faint(markup), nodes, faint(markup));
}

/**
 * The start of a text on one line.
 * @param {string} text
 * @param {boolean} [isCut] It is itself only the start of a longer one
 */
export function excerpt(text, isCut) {
  const start = text.slice(0, 240);
  const lines = start.split(lineEnd).filter((line) => !/^\s*(```\w*\s*)?$/.test(line));
  const words = lines.map((line) => h("p", {}, inline(line)).textContent).join(" ↵ ").replace(/\s+/g, " ").trim();
  return (words || start) + (isCut || text.length > start.length ? "…" : "");
}
