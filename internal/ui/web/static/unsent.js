// @ts-check
// Shows what was typed for a gate, a question or a step that has since been closed, and says what became of that.
import { newButton } from "./button.js";
import { inWords as placeInWords, placeComments, placeIn } from "./comments.js";
import { draftNames, fill, readDraft, saveDraft, scopes, writeDraft } from "./drafts.js";

const need = "need:";

/** @type {Record<string, string[]>} How the names start of the drafts whose forms can go away, by view. */
const fleeting = { now: [need, "ask:"], steer: ["skip:"], agent: ["cancel:"] };

/** @type {Record<string, string>} */
const purposes = { ask: "Your question at", skip: "Your reason for skipping", cancel: "Your note for" };

/** @type {Set<string>} The drafts that are on their way to the server. */
export const sending = new Set();

/** @param {import("./drafts.js").Draft} draft @returns {string} */
function inWords(draft) {
  /** @type {Record<string, string>} */
  const labels = { unit: "Units: ", keep: "Learnings to keep: ", choice: "Chosen: ", words: "" };
  return Object.entries(draft).map(([name, values]) => (labels[name.split(":")[0]] ?? `On ${placeInWords(placeIn(name))}: `) + values.join(", ")).join("\n");
}

/** Adds a draft to the open gate's. @param {string} name @returns {void} */
function carryOver(name) {
  const form = document.forms.namedItem("decision");
  if (!form) return;
  const [draft, own] = [readDraft(name), readDraft(form.dataset.draft ?? "")];
  const merged = { ...own };
  for (const [field, values] of Object.entries(draft)) {
    const both = [...new Set([...values, ...(own[field] ?? [])])];
    merged[field] = field === "words" || field.startsWith("line:") ? [both.join("\n\n")] : both;
  }
  writeDraft(form.dataset.draft ?? "", merged);
  placeComments();
  fill(form, merged);
  saveDraft(form);
  form.querySelector("textarea")?.focus();
  discard(name);
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {string} name @returns {void} */
function discard(name) {
  writeDraft(name, {});
  showUnsent();
}

/** @param {string} name @returns {HTMLElement} */
function noticeOf(name) {
  const notice = Object.assign(document.createElement("div"), { className: "note" });
  const outcome = document.createElement("p");
  const buttons = Object.assign(document.createElement("div"), { className: "buttons" });
  notice.dataset.name = name;
  const [kind, about] = name.split(":");
  if (name.startsWith(need)) {
    outcome.textContent = "What you typed was not sent:";
    fetch(`${document.body.dataset.intent}/outcome?${new URLSearchParams({ of: about })}`)
      .then(async (response) => response.ok && outcome.prepend(await response.text(), " "))
      .catch(() => {});
  } else {
    outcome.textContent = `${purposes[kind]} ${about.replaceAll("/", " ")} was not sent before the work moved on:`;
  }
  if (name.startsWith(need) && !name.includes("/")) buttons.append(newButton("Use it at this gate", "carry", () => carryOver(name)));
  buttons.append(newButton("Discard it", "", () => discard(name)));
  notice.append(outcome, Object.assign(document.createElement("blockquote"), { textContent: inWords(readDraft(name)) }), buttons);
  return notice;
}

/** @returns {void} */
export function showUnsent() {
  const holder = document.getElementById("unsent");
  if (!holder || document.getElementById("archived")) return;
  const open = scopes().map((scope) => scope.dataset.draft);
  const kinds = fleeting[document.body.dataset.view ?? ""] ?? [];
  const unsent = new Set(draftNames().filter((name) => kinds.some((kind) => name.startsWith(kind)) && !open.includes(name) && !sending.has(name)));
  for (const notice of /** @type {HTMLElement[]} */ ([...holder.children])) {
    if (!unsent.delete(notice.dataset.name ?? "")) notice.remove();
  }
  holder.append(...[...unsent].map(noticeOf));
}
