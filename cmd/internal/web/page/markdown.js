// Sets a text as Markdown. The parser's tokens become elements one by one, and no HTML is ever made.
// Links and images stay text: nothing that a peer wrote can be clicked, or is fetched.
import { codeBlock, codeOf, unfencedDiff } from "./code.js";
import { add, h } from "./dom.js";
import { cjkFriendly, MarkdownIt } from "./libraries.js";

// The person must see all that an agent reads, so the rules that would hide or replace text are off.
const parser = new MarkdownIt({ html: false }).use(cjkFriendly).disable(["reference", "entity", "text_join"]);
parser.block.ruler.before("table", "unfenced_diff", unfencedDiff, { alt: ["paragraph"] });
parser.normalizeLink = (url) => url;
parser.normalizeLinkText = (url) => url;
parser.validateLink = () => true;

// Setting a longer text would take seconds.
const maxLength = 128 << 10;

const parse = (text) => parser.parse(text.replace(/^\ufeff/, ""), {});
const isCode = ({ type }) => type === "fence" || type === "code_block";

// prose returns the elements for a text. That may be the start of a longer one, which getWhole fetches for copying.
export function prose(text, getWhole) {
  if (text.length > maxLength) return verbatim(text);
  const tokens = parse(text);
  if (isUnwieldy(tokens, text)) return verbatim(text);
  const lines = text.split(/\r\n?|\n/);
  let codeBlocks = 0;
  const open = [h("div.text", {})];
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    const parent = open.at(-1);
    if (token.nesting > 0) {
      open.push(parent.appendChild(container(token)));
    } else if (token.nesting < 0) {
      finish(open.pop(), lines);
    } else if (isCode(token)) {
      const index = codeBlocks++;
      parent.append(codeBlock(token, async () => nthCode(await getWhole(), index)));
    } else if (token.type === "hr") {
      parent.append(h("hr", {}));
    } else {
      addInline(parent, token.children);
    }
  }
  return open[0].textContent.trim() ? open[0] : verbatim(text); // a text such as "#" is all markup
}

const verbatim = (text) => h("div.text", {}, h("p", {}, text));

// isUnwieldy tells what would stall the browser: markup that is nested to the parser's
// limit, past which it also drops text, or a table that is mostly cells which it filled in.
function isUnwieldy(tokens, text) {
  const isTooDeep = ({ level, children }) => level >= parser.options.maxNesting - 1 || children?.some(isTooDeep);
  return tokens.some(isTooDeep) || tokens.length > 8 * text.length;
}

const nthCode = (text, index) => codeOf(parse(text).filter(isCode)[index], text);

// excerpt returns the start of a text on one line, without its markup.
export function excerpt(text) {
  const start = text.slice(0, 240);
  const blocks = parse(start).map((token) => (token.children ? addInline(h("p", {}), token.children).textContent : token.content));
  return blocks.join(" ").replace(/\s+/g, " ").trim() || start;
}

function container(token) {
  // A message's headings rank below the page's own.
  const tag = token.type === "heading_open" ? "h" + Math.min(6, Number(token.tag[1]) + 2) : token.tag;
  const element = h(tag, {});
  if (tag === "ol") element.start = token.attrGet("start") ?? 1;
  if (tag === "tr") element.dataset.line = token.map[0];
  if (token.attrGet("style")) element.style.textAlign = token.attrGet("style").replace("text-align:", "");
  return element;
}

function finish(element, lines) {
  if (element.tagName === "LI") showCheckbox(element);
  if (element.tagName === "TR") keepExtraCells(element, lines[element.dataset.line]);
}

function showCheckbox(item) {
  const text = (item.firstChild?.tagName === "P" ? item.firstChild : item).firstChild;
  if (text instanceof Text) text.data = text.data.replace(/^\[([ xX])\] /, (_, mark) => (mark === " " ? "☐ " : "☑ "));
}

// keepExtraCells shows a row as it was written if a stray | gave it cells that the parser dropped.
function keepExtraCells(row, line) {
  const cells = line.replace(/^[\s>]*\||\|\s*$/g, "").split(/(?<!\\)\|/);
  if (cells.length > row.cells.length) row.replaceChildren(h("td", { colSpan: row.cells.length }, line.trim()));
}

function addInline(element, children) {
  const tokens = children.filter(({ type, content }) => type !== "text" || content);
  const open = [{ element }];
  for (const [i, token] of tokens.entries()) {
    const parent = open.at(-1).element;
    if (token.nesting > 0) {
      open.push(span(token, tokens[i - 1]?.content ?? "", tokens[i + 1].content));
      parent.append(open.at(-1).element);
    } else if (token.nesting < 0) {
      const { after } = open.pop();
      add(open.at(-1).element, [after]);
    } else {
      add(parent, [leaf(token)]);
    }
  }
  return element;
}

// span returns the element that a token opens, and what follows its end.
function span(token, before, inside) {
  if (token.type === "link_open") {
    return { element: h("span.link", {}), after: token.attrGet("href") !== inside && destination(token, "href") };
  }
  if (isPartOfCode(token.markup, before.at(-1) ?? "", inside)) return { element: h("span", {}, token.markup), after: token.markup };
  return { element: h(token.tag, {}) };
}

// isPartOfCode tells the marks in 2**8**2, src/**/*.go and __init__.py, which agents write without backticks.
function isPartOfCode(mark, before, inside) {
  const isInWord = /\w/.test(before) && /^\w/.test(inside);
  const isGlob = inside === "/" || (before === "/" && /^[/.]/.test(inside));
  return isInWord || isGlob || (mark === "__" && /^[a-z_]+$/.test(inside));
}

function destination(token, attribute) {
  return h("span.url", {}, ` (${[token.attrGet(attribute), token.attrGet("title")].filter(Boolean).join(" ")})`);
}

function leaf(token) {
  switch (token.type) {
    case "code_inline":
      return h("code", {}, token.content);
    case "softbreak":
    case "hardbreak":
      return "\n";
    case "image":
      return h("span", {}, `[image: ${token.content}]`, destination(token, "src"));
    case "text_special": // in C:\src\.git the backslashes escape nothing
      return /[*_`|#<>~[\]]/.test(token.content) ? token.content : token.markup;
    default:
      return token.content;
  }
}
