const tokenIn = (address) => new URLSearchParams(address.split(/[?#]/)[1]).get("token");

document.getElementById("wrong").hidden = !tokenIn(location.search);
document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  const pasted = event.target.elements.token.value.trim();
  location.search = new URLSearchParams({ token: tokenIn(pasted) ?? pasted });
};
