// @ts-check
// Fetches the page again whenever the server says that something has changed.
import { morph } from "./morph.js";

const { intent = "", agent = "", source } = document.body.dataset;

/** @type {Map<string, string>} The markup of each live part, as the server last sent it. */
const sent = new Map();

/** @param {Document} page @returns {Element[]} */
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];

/** @returns {string} */
const openGate = () => document.getElementById("view")?.dataset.need ?? "";

/** What the person is looking at: the control in use, or else the first thing on the screen. @returns {Element | undefined} */
function anchor() {
  const candidates = [document.activeElement ?? document.body, ...document.querySelectorAll("main [id]")];
  return candidates.find((element) => {
    const { top, height } = element.getBoundingClientRect();
    return element !== document.body && height > 0 && top >= 0 && top < innerHeight;
  });
}

/** @param {Document} page @param {() => void} decorate @returns {void} */
function show(page, decorate) {
  const gate = openGate();
  const held = scrollY > 0 ? anchor() : undefined;
  const heldAt = held?.getBoundingClientRect().top ?? 0;
  document.title = page.title;
  for (const fresh of liveParts(page)) {
    const part = document.getElementById(fresh.id);
    const markup = fresh.outerHTML;
    if (part && sent.get(fresh.id) !== markup) morph(part, fresh);
    sent.set(fresh.id, markup);
  }
  decorate();
  if (openGate() && openGate() !== gate) {
    // Another gate is read from its top, and never approved by a click that was meant for the last.
    scrollTo(0, 0);
    document.getElementById("problem")?.remove();
  } else if (held?.isConnected) {
    scrollBy(0, held.getBoundingClientRect().top - heldAt);
  }
}

/** @param {string} [trouble] @returns {void} */
function sayOffline(trouble) {
  const pill = document.getElementById("offline");
  if (!pill) return;
  pill.hidden = !trouble;
  pill.textContent = trouble ?? "";
}

/** Keeps the page current, and returns a way to have it fetched at once. @param {() => void} decorate @returns {() => Promise<void>} */
export function follow(decorate) {
  if (!["home", "now", "steer", "stage", "file", "agent", "timeline", "audit"].includes(document.body.dataset.view ?? "")) return async () => {};
  let fetching = Promise.resolve();
  let queued = false;
  /** @returns {Promise<void>} */
  const fetchPage = async () => {
    queued = false;
    const response = await fetch(source || location.href);
    sayOffline(response.ok ? undefined : response.status === 401 ? "Signed out" : "Out of date: reload");
    if (response.ok) show(new DOMParser().parseFromString(await response.text(), "text/html"), decorate);
  };
  /** @returns {Promise<void>} */
  const refresh = () => {
    if (!queued) fetching = fetching.then(fetchPage).catch(() => sayOffline("Not connected"));
    queued = true;
    return fetching;
  };

  /** @type {EventSource | undefined} */
  let events;
  /** A browser allows few connections to one host, so a hidden tab gives its own up. @returns {void} */
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource(`${document.body.dataset.root}/events?${new URLSearchParams({ intent, agent })}`);
    events.onmessage = events.onerror = refresh;
  };
  document.addEventListener("visibilitychange", listen);
  addEventListener("pagehide", () => events?.close());
  // The browser gives up for good if a proxy answers for a server that is restarting.
  setInterval(() => events?.readyState === EventSource.CLOSED && listen(), 3000);
  listen();
  return refresh;
}
