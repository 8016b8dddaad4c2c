// @ts-check
// Sends a form once, and stays on the page if it is refused.
import { newButton } from "./button.js";
import { scopes, writeDraft } from "./drafts.js";
import { noAnswer } from "./live.js";
import { sending } from "./unsent.js";

/** @typedef {(Node | string)[]} Refusal */

/** @type {WeakSet<HTMLFormElement>} */
const busy = new WeakSet();

/** Says why a form was refused. If somebody else has made the decision meanwhile, that stays until it is dismissed. @param {HTMLFormElement} form @param {Refusal} why @returns {void} */
function refuse(form, why) {
  const problem = Object.assign(document.createElement("p"), { id: "problem", className: "problem", role: "alert" });
  problem.dataset.own = "";
  problem.append(...why);
  if (form.isConnected) {
    form.append(problem);
  } else {
    if (/\/(decide|answer)$/.test(form.action)) problem.append(" ", newButton("Dismiss", "plain", () => problem.remove()));
    document.getElementById("main")?.prepend(problem);
  }
  problem.scrollIntoView({ block: "nearest" });
}

/** Returns where to go on to, or else why the form was refused. @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<Refusal | URL>} */
async function post(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  try {
    const response = await fetch(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", { method: "POST", body });
    if (response.redirected) return new URL(response.url);
    if (response.status === 401) return ["You are signed out. Open your sign-in link again; what you typed is kept."];
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return [...(page.querySelector("#problem, main > .problem")?.childNodes ?? [page.body.textContent ?? ""])];
  } catch {
    return [noAnswer];
  }
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @param {() => Promise<void>} refresh @returns {Promise<void>} */
async function send(form, button, refresh) {
  const drafts = scopes().filter((scope) => form.contains(scope)).map((scope) => scope.dataset.draft ?? "").concat(form.dataset.ends ?? []);
  busy.add(form);
  button?.setAttribute("aria-busy", "true");
  drafts.forEach((name) => sending.add(name));
  document.getElementById("problem")?.remove();
  const outcome = await post(form, button);
  if (outcome instanceof URL) {
    drafts.forEach((name) => writeDraft(name, {}));
    form.reset();
    // A question to the lead leaves the person where they are.
    if (form.id !== "ask") return location.assign(outcome);
  }
  drafts.forEach((name) => sending.delete(name));
  await refresh();
  if (Array.isArray(outcome)) refuse(form, outcome);
  button?.removeAttribute("aria-busy");
  busy.delete(form);
}

/** @param {() => Promise<void>} refresh @returns {void} */
export function sendForms(refresh) {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || form.method !== "post" || "navigates" in form.dataset) return;
    event.preventDefault();
    if (!busy.has(form)) send(form, event.submitter, refresh);
  });
}

// Whoever changes a form is mending what was wrong with it.
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLElement) (/** @type {HTMLInputElement} */ (target).form ?? target).querySelector("#problem")?.remove();
});
