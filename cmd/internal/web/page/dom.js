// Everything that an agent wrote reaches the page through here, and only ever as text nodes.

export const $ = (id) => document.getElementById(id);

/** Whether the screen is a phone's, upright or sideways. page.css has the same query. */
export const isSmall = () => matchMedia("(max-width: 760px), (max-height: 480px)").matches;
export const hasPointer = () => !matchMedia("(pointer: coarse)").matches;

// h makes an element, such as h("span.name", {title}, "text").
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), { className: classes.join(" ") }, properties);
  return add(element, children);
}

// add appends a list of children, and leaves out those that are false or empty.
export function add(element, children) {
  for (const child of children.flat(Infinity)) {
    if (child) element.append(typeof child === "string" ? inert(child) : child);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren();
  return add(element, children);
}

// refill is fill for a list that may hold the keyboard's focus, which returns to the button of the same name.
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.name;
  fill(element, ...children);
  if (focused) [...element.querySelectorAll("button")].find(({ name }) => name === focused)?.focus({ preventScroll: true });
}

export const button = (classes, properties, ...children) => h("button" + classes, { type: "button", ...properties }, ...children);

// fitHeight makes a textarea as high as its text. Not every Safari in use has field-sizing.
export function fitHeight(area) {
  area.style.height = "";
  if (area.value) area.style.height = area.scrollHeight + "px";
}

// The first group is the flag of a region such as Wales, which is spelled in invisible tags.
const unseen = /(\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f})|(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060-\u2064\u{e0000}-\u{e007f}]/gu;

// inert spells out control, bidi and invisible characters, so that text cannot read other than it is.
export function inert(text) {
  return text.replace(/\r\n?/g, "\n").replace(unseen, (character, flag) => flag ?? "\\u" + character.codePointAt(0).toString(16).padStart(4, "0"));
}

// tint gives an element the hue of a colour from the terminal's cube, so that a name looks as in its pane.
export function tint(element, colour) {
  if (colour) {
    const level = (n) => (n % 6 ? 55 + 40 * (n % 6) : 0);
    element.style.setProperty("--tint", `rgb(${[36, 6, 1].map((unit) => level(Math.floor((colour - 16) / unit)))})`);
  }
  return element;
}

export const avatar = (name) => h("span.avatar", { ariaHidden: "true" }, [...name][0].toUpperCase());

// age says how long ago a time was, or is "" for less than a minute.
export function age(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (!(minutes >= 1)) return "";
  if (minutes < 60) return minutes + " min";
  return minutes < 48 * 60 ? Math.floor(minutes / 60) + " h" : Math.floor(minutes / 1440) + " days";
}

// clockTime names a time, with its day unless that is today.
export function clockTime(written) {
  const time = new Date(written);
  const day = time.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
  return time.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

// copyButton copies the text that a function, which may be async, gives at the click.
export function copyButton(label, getText) {
  const element = button(".copy", { ariaLabel: label }, "Copy");
  element.onclick = async () => {
    try {
      await copy(await getText());
      element.textContent = "Copied";
    } catch {
      element.textContent = "Not copied";
    }
    setTimeout(() => (element.textContent = "Copy"), 2000);
  };
  return element;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that comes from another machine over plain HTTP has only the older way.
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  if (!copied) throw new Error("the browser refused to copy");
}
