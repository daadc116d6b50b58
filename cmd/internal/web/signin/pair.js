// Trades the code in a pairing link for this browser's credential, and goes on to the page.
import { enter } from "./enter.js";

async function pair() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if (!code) throw new Error("the link has lost its code, which follows the #");
  const response = await fetch("api/pair", { method: "POST", body: JSON.stringify({ code }) });
  if (!response.ok) throw new Error((await response.text()).trim());
  localStorage.setItem("pairing", (await response.json()).credential);
  await enter();
  location.replace("./#view=jobs");
}

function showFailure({ message }) {
  document.querySelector("h1").textContent = "This link paired nothing";
  document.getElementById("wrong").textContent = message[0].toUpperCase() + message.slice(1) + ".";
  document.getElementById("failure").hidden = false;
}

// A new link that is opened in this tab loads no new document.
onhashchange = () => pair().catch(showFailure);
pair().catch(showFailure);
