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

/** @returns {string} */
const moment = () => document.getElementById("view")?.dataset.moment ?? "";

export const noAnswer = "Conductor did not answer, so this may not have arrived. What you typed is kept.";

/** @param {Element} tail @returns {boolean} */
const isAtEnd = (tail) => tail.scrollHeight - tail.scrollTop - tail.clientHeight < 8;

/** A transcript holds still while it is scrolled back, or while some of it is selected. @param {Element} shown @returns {boolean} */
function isHeld(shown) {
  const selection = getSelection();
  return !isAtEnd(shown) || (selection?.isCollapsed === false && selection.containsNode(shown, true));
}

/** @type {Element[]} The transcripts that are owed their news once the person lets go of them. */
let heldBack = [];

/** @returns {Element[]} */
const tails = () => [...document.querySelectorAll(".tail")];

/** @returns {void} */
const followTails = () => tails().forEach((tail) => heldBack.includes(tail) || (tail.scrollTop = tail.scrollHeight));

let wasOffline = false;

/** What the person is looking at: the control in use, or else the first thing on the screen. @returns {Element | undefined} */
function anchor() {
  const candidates = [document.activeElement ?? document.body, ...document.querySelectorAll("main [id]")];
  return candidates.find((element) => {
    const { top, height } = element.getBoundingClientRect();
    return element !== document.body && height > 0 && top >= 0 && top < innerHeight;
  });
}

/** @param {Document} page @param {() => void} decorate @param {boolean} keepsPlace @returns {void} */
function show(page, decorate, keepsPlace) {
  const [gate, before] = [openGate(), moment()];
  heldBack = tails().filter(isHeld);
  const held = keepsPlace && scrollY > 0 ? anchor() : undefined;
  const heldAt = held?.getBoundingClientRect().top ?? 0;
  document.title = page.title;
  for (const fresh of liveParts(page)) {
    const part = document.getElementById(fresh.id);
    const markup = fresh.outerHTML;
    if (part && sent.get(fresh.id) !== markup) morph(part, fresh, heldBack);
    sent.set(fresh.id, heldBack.length > 0 ? "" : markup);
  }
  followTails();
  decorate();
  const problem = document.querySelector("#problem:not(:has(button))");
  if (moment() !== before || (wasOffline && problem?.textContent === noAnswer)) problem?.remove();
  wasOffline = false;
  if (openGate() && openGate() !== gate) {
    // Another gate is read from its top, and never approved by a click that was meant for the last.
    scrollTo(0, 0);
  } else if (held?.isConnected) {
    scrollBy(0, held.getBoundingClientRect().top - heldAt);
  }
}

/** @param {string} [trouble] @returns {void} */
function sayOffline(trouble) {
  const pill = document.getElementById("offline");
  if (!pill) return;
  wasOffline ||= Boolean(trouble);
  pill.hidden = !trouble;
  pill.textContent = trouble ?? "";
}

/** Keeps the page current, and returns a way to have it fetched at once. @param {() => void} decorate @returns {() => Promise<void>} */
export function follow(decorate) {
  if (!["home", "now", "steer", "stage", "file", "agent", "timeline", "audit"].includes(document.body.dataset.view ?? "")) return async () => {};
  let fetching = Promise.resolve();
  let queued = false;
  let keepsPlace = true;
  /** @returns {Promise<void>} */
  const fetchPage = async () => {
    queued = false;
    const [address, keeps] = [location.href, keepsPlace];
    keepsPlace = true;
    const response = await fetch(source || address);
    sayOffline(response.ok ? undefined : response.status === 401 ? "Signed out" : "Out of date: reload");
    if (response.ok) show(new DOMParser().parseFromString(await response.text(), "text/html"), decorate, keeps);
  };
  /** @returns {Promise<void>} */
  const refresh = () => {
    if (!queued) fetching = fetching.then(fetchPage).catch(() => sayOffline("Not connected"));
    queued = true;
    return fetching;
  };

  // Such a link shows another part of the same view, so the page stays where it is.
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a[data-stays]") : null;
    if (!(link instanceof HTMLAnchorElement) || source || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(null, "", link.pathname + link.search);
    keepsPlace = false;
    refresh();
  });
  followTails();
  setInterval(() => heldBack.some((tail) => !isHeld(tail)) && refresh(), 1000);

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
