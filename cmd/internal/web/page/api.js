import { scrubbed } from "./redaction.js";

// The token moves from the address to storage, which, unlike a cookie, other ports cannot read.
const given = new URLSearchParams(location.search).get("token")?.trim();
if (given) {
  history.replaceState(null, "", location.pathname + location.hash);
  localStorage.setItem("token", given);
}

// call posts to the server, and gives up after patience milliseconds. Its error has a status, unless no answer came.
export async function call(name, input, { signal, patience = 8000 } = {}) {
  const response = await fetch("api/" + name, {
    method: "POST",
    headers: { Authorization: "Bearer " + localStorage.getItem("token"), "Content-Type": "application/json" },
    body: JSON.stringify(input),
    signal: AbortSignal.any([signal, AbortSignal.timeout(patience)].filter(Boolean)),
  });
  const body = await response.text();
  if (!response.ok) throw Object.assign(new Error(body.trim()), { status: response.status });
  return JSON.parse(body, (_, value) => scrubbed(value));
}

/** Words an error of call for a person. */
export function explain({ status, message }) {
  if (status === 401) return "The token is missing or wrong.";
  return status ? message : "The server did not answer.";
}
