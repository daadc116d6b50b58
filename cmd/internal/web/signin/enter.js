/** Gets a paired browser the cookie that opens the page's files, and reports whether they are open now. */
export async function enter() {
  const credential = localStorage.getItem("pairing");
  if (!credential) return false;
  await fetch("api/enter", { method: "POST", headers: { Authorization: "Pairing " + credential } });
  return (await fetch("./")).ok;
}
