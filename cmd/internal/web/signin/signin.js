import { enter } from "./enter.js";

const tokenIn = (address) => new URLSearchParams(address.split(/[?#]/)[1]).get("token");

document.getElementById("wrong").hidden = !tokenIn(location.search);
document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  const pasted = event.target.elements.token.value.trim();
  location.search = new URLSearchParams({ token: tokenIn(pasted) ?? pasted });
};

// A paired browser comes here if it has lost its cookie, or the token has changed.
if (!location.search && (await enter())) location.reload();
