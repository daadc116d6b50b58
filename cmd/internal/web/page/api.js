import { scrubbed } from "./redaction.js";

// The token moves from the address to storage, which, unlike a cookie, other ports cannot read.
const given = new URLSearchParams(location.search).get("token")?.trim();
if (given) {
  history.replaceState(null, "", location.pathname + location.hash);
  localStorage.setItem("token", given);
}

/** How long to wait for a call that ends only once an agent's CLI has acted. */
export const cliPatience = 20_000;

// A pairing link has left its credential there (signin/pair.js). It does for the token too.
export const isPaired = () => Boolean(localStorage.getItem("pairing"));

// call posts to the server, and gives up after patience milliseconds. Its error has a status, unless no answer came.
export async function call(name, input, { signal, patience = 8000 } = {}) {
  const credential = localStorage.getItem("pairing");
  const response = await fetch("api/" + name, {
    method: "POST",
    headers: { Authorization: credential ? "Pairing " + credential : "Bearer " + localStorage.getItem("token"), "Content-Type": "application/json" },
    body: JSON.stringify(input),
    signal: AbortSignal.any([signal, AbortSignal.timeout(patience)].filter(Boolean)),
  });
  if (response.status === 401 && credential) {
    // Another tab may just have been paired anew.
    if (credential === localStorage.getItem("pairing")) localStorage.removeItem("pairing");
    return call(name, input, { signal, patience });
  }
  const body = await response.text();
  if (!response.ok) throw Object.assign(new Error(body.trim()), { status: response.status });
  return JSON.parse(body, (_, value) => scrubbed(value));
}

/** Words an error of call for a person. */
export function explain({ status, message }) {
  if (status === 401 && !localStorage.getItem("token")) return "This browser is not paired, and has no token. Run “earshot serve --pair” for a link.";
  if (status === 401) return "The token is missing or wrong.";
  return status ? message : "The server did not answer.";
}
