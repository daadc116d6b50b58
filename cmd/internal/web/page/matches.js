// What a search looks for, and the marks on what it has found.
import { h } from "./dom.js";

/** The words of a search, which may stand anywhere in a text. Quotes keep several together. */
export const wordsOf = (search) => [...search.matchAll(/["“]([^"”]+)["”]|\S+/g)].map(([word, phrase]) => phrase ?? word);

/** Marks each of the words wherever it is in an element's text. */
export function markWords(element, words) {
  if (!words.length) return element;
  const escaped = words.toSorted((a, b) => b.length - a.length).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(escaped.join("|"), "giu");
  // A match can span several nodes, as in coloured code.
  const matches = [...element.textContent.matchAll(pattern)].slice(0, 500).map((match) => [match.index, match.index + match[0].length]);
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  let at = 0;
  for (const node of nodes) {
    const { length } = node;
    for (const [start, end] of matches.filter(([start, end]) => start < at + length && end > at).reverse()) {
      const range = new Range();
      range.setStart(node, Math.max(0, start - at));
      range.setEnd(node, Math.min(length, end - at));
      range.surroundContents(h("mark", {}));
    }
    at += length;
  }
  return element;
}
