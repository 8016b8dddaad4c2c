// @ts-check
// Keeps the page current. The server renders everything; this only swaps the parts that have changed.

/** @type {Map<string, string>} The markup of each live part, as the server last sent it. */
const sent = new Map();

/** @param {Document} page @returns {Element[]} */
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];

/** Replaces a part, and keeps the person's unsent words and their focus. @param {Element} part @param {string} markup @returns {void} */
function swap(part, markup) {
  const typed = new Map([...part.querySelectorAll("textarea")].map((box) => [box.id, box.value]));
  const focused = part.contains(document.activeElement) ? document.activeElement?.id : "";
  const seenGate = part.querySelector("#gate-id")?.textContent;
  part.innerHTML = markup;
  part.querySelectorAll("textarea").forEach((box) => (box.value = typed.get(box.id) ?? ""));
  if (part.id === "need" && seenGate !== part.querySelector("#gate-id")?.textContent) {
    // Another gate is read from its top, and never approved by a click that was meant for the last.
    window.scrollTo(0, 0);
    document.getElementById("problem")?.remove();
  } else if (focused) {
    document.getElementById(focused)?.focus();
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  const response = await fetch(document.body.dataset.source || location.href);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const { id, innerHTML } of liveParts(page)) {
    const part = document.getElementById(id);
    if (part && sent.get(id) !== innerHTML) swap(part, innerHTML);
    sent.set(id, innerHTML);
  }
  showAges();
}

/** @returns {void} */
function showAges() {
  for (const clock of document.querySelectorAll("time[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - Number(clock.getAttribute("data-since"))) / 1000));
    clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}

/** @type {EventSource | undefined} */
let events;
let refreshed = Promise.resolve();

/** A browser allows few connections to one host, so a hidden tab gives its own up. @returns {void} */
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events");
  events.onmessage = () => (refreshed = refreshed.then(refresh).catch(() => {}));
  events.onopen = events.onerror = (event) => document.getElementById("offline")?.toggleAttribute("hidden", event.type === "open");
}

liveParts(document).forEach((part) => sent.set(part.id, part.innerHTML));
document.addEventListener("visibilitychange", listen);
window.addEventListener("pagehide", () => events?.close());
listen();
showAges();
setInterval(showAges, 1000);
