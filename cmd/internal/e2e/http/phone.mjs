// The person's phone in the tests of the real agent CLIs: node phone.mjs PAIRING-LINK.
// Each line of its input is a step, which it prints once that is done. It finds box.test on loopback.
import { createInterface } from "node:readline";
import { launchChromium } from "./world.mjs";

const browser = await launchChromium("--host-resolver-rules=MAP box.test 127.0.0.1", "--ignore-certificate-errors");
const page = await browser.newPage({ viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true });
page.setDefaultTimeout(90_000);
const steps = {
  see: (text) => page.locator(".dialog:not(.closed), #outcome").getByText(text).first().waitFor(),
  // The driver scrolls as it taps and types, and a tap does not count on a card that has just moved.
  tap: async (name) => {
    const button = page.locator(".dialog:not(.closed), .job").getByRole("button", { name, exact: true, disabled: false });
    do {
      await button.waitFor();
      await button.tap();
    } while ((await page.locator("#outcome").textContent()).includes("only just appeared or moved"));
  },
  type: (text) => page.locator(".dialog:not(.closed)").getByRole("textbox").pressSequentially(text),
};

try {
  await page.goto(process.argv[2]);
  for await (const line of createInterface(process.stdin)) {
    const [, step, words] = line.match(/(\w+) (.*)/);
    await steps[step](words);
    console.log(line);
  }
} catch (error) {
  console.log(JSON.stringify([error.message, await page.locator("body").innerText()]));
}
await browser.close();
