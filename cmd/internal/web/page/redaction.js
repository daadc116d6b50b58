// `earshot redact` takes a message's text back. Its id is remembered, since an answer
// that the server made before the redaction may reach the page after it.

const redacted = new Set();
const listeners = [];

// scrubbed takes any value, and drops its text if it is a message that was redacted.
export function scrubbed(value) {
  if (redacted.has(value?.id) && value.text) Object.assign(value, { text: "[redacted]", tag: "", bytes: 0, passages: [] });
  return value;
}

// Whatever keeps or shows a message's text listens here.
export const onRedaction = (listener) => listeners.push(listener);

export function redact(id) {
  redacted.add(id);
  for (const listener of listeners) listener(id);
}
