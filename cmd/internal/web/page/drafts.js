// What the person has written and the server does not have yet. Each draft is one value under a key of its own in the
// browser's storage, which all tabs share. It holds what was typed and, of other messages, only ids and names.

/**
 * @typedef {object} Draft
 * @property {string} id
 * @property {boolean} ping It is a change ping, with tag and project in place of the fields of a message
 * @property {string} to
 * @property {?{id: string, from: string}} parent The message that it answers
 * @property {string} text
 * @property {boolean} request
 * @property {boolean} quiet
 * @property {string} tag
 * @property {string} project
 * @property {?{key: string, create: boolean}} sent Set once the person has sent it, after which it does not change
 * @property {string} problem Why it was not stored, or is not known to be
 */

const prefix = "draft:";
// The drafts that the storage had no room for.
const unsaved = new Map();

/** A word that no other has. Later ones sort after earlier ones. */
export const newKey = () => Date.now().toString(36) + crypto.getRandomValues(new Uint32Array(3)).join("");

/** @returns {Draft} */
export const newDraft = (fields) => ({
  id: newKey(), ping: false, to: "", parent: null, text: "", request: false, quiet: false, tag: "", project: "", sent: null, problem: "", ...fields,
});

/** @returns {Draft | undefined} */
export function storedDraft(id) {
  if (unsaved.has(id)) return unsaved.get(id);
  const { summary, ...fields } = JSON.parse(localStorage.getItem(prefix + id)) ?? {};
  // The last release stored a ping's text as its summary.
  const draft = newDraft({ ...fields, id, ...(summary && { ping: true, text: summary }) });
  return draft.text ? draft : undefined;
}

/** @returns {Draft[]} oldest first */
export function allDrafts() {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return [...new Set([...stored, ...unsaved.keys()])].sort().map(storedDraft).filter(Boolean);
}

/** Stores a draft, or drops one that has no text. It reports whether that would outlast a reload. */
export function store(draft) {
  unsaved.delete(draft.id);
  try {
    if (draft.text) localStorage.setItem(prefix + draft.id, JSON.stringify(draft));
    else localStorage.removeItem(prefix + draft.id);
  } catch {
    unsaved.set(draft.id, draft);
  }
  return !unsaved.has(draft.id);
}

export const drop = ({ id }) => store({ id });
