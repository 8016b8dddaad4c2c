// @ts-check
// Comments on lines of a diff or of an artifact. Each is a field of the decision, named "line:LINES:PATH", a tab, and the first line's code.
// LINES is a number or "FIRST..LAST", and a removed line's number is negative.
import { newButton } from "./button.js";
import { readDraft } from "./drafts.js";

/** @typedef {HTMLButtonElement} LineButton The button beside a line, or beside a block of an artifact. */

/** @param {Element} inner @returns {string} */
const pathOf = (inner) => inner.closest("[data-path]")?.getAttribute("data-path") ?? "";

/** @param {LineButton} button @returns {string} */
const codeOf = (button) => (button.dataset.code ?? button.nextElementSibling?.textContent ?? "").slice(0, 200);

/** @param {Element} inner @returns {LineButton[]} */
const buttonsBeside = (inner) => [.../** @type {NodeListOf<LineButton>} */ (inner.closest("[data-path]")?.querySelectorAll(".at") ?? [])];

/** @param {string} path @param {string} [kind] @returns {LineButton[]} */
const buttonsOf = (path, kind = "") => [.../** @type {NodeListOf<LineButton>} */ (document.querySelectorAll(`[data-path="${CSS.escape(path)}"]${kind} .at`))];

/** @param {LineButton} first @param {LineButton} last @returns {string} */
const nameOf = (first, last) => `line:${first.value}${first === last ? "" : `..${last.value}`}:${pathOf(first)}\t${codeOf(first)}`;

/** @param {string} name @returns {{lines: string, path: string}} */
export function placeIn(name) {
  const [, lines, ...path] = name.split("\t")[0].split(":");
  return { lines, path: path.join(":") };
}

/** @param {{lines: string, path: string}} place @returns {string} */
export function inWords({ lines, path }) {
  if (!lines.includes("-")) return `${path}:${lines.replace("..", "-")}`;
  return `${lines.split("..").map((line) => (line.startsWith("-") ? `the removed line ${line.slice(1)}` : `line ${line}`)).join(" to ")} of ${path}`;
}

/** Returns the buttons of a comment's lines, or none if the page does not show them. @param {string} name @returns {LineButton[]} */
function linesOf(name) {
  const { lines, path } = placeIn(name);
  const first = buttonsOf(path).find((button) => button.value === lines.split("..")[0] && name.endsWith(`\t${codeOf(button)}`));
  const rest = first ? buttonsBeside(first).slice(buttonsBeside(first).indexOf(first)) : [];
  return rest.slice(0, rest.findIndex((button) => button.value === lines.split("..").pop()) + 1);
}

/** Moves a note below a line, unless it is there, since a move would cost it the focus. @param {LineButton} button @param {HTMLElement} note @returns {void} */
function putBelow(button, note) {
  const row = button.closest(".line, table, li, p, h1, h2, h3, h4, h5, h6") ?? button;
  let before = note.previousElementSibling;
  while (before?.hasAttribute("data-own")) before = before.previousElementSibling;
  if (!row.matches("li")) before === row || row.after(note);
  else if (note.parentElement !== row) row.append(note);
}

/** @param {string} name @returns {HTMLTextAreaElement | undefined} */
const boxOf = (name) => [...document.querySelectorAll("textarea")].find((box) => box.name === name);

/** @param {HTMLTextAreaElement} box @param {string} name @returns {void} */
function rename(box, name) {
  const { lines, path } = placeIn(name);
  box.name = name;
  box.parentElement?.firstChild?.replaceWith(`Your comment on ${inWords({ lines, path: path.split("/").pop() ?? "" })}`);
}

/** Has a comment reach to another line of its file, up or down. @param {HTMLTextAreaElement} box @param {LineButton | undefined} to @returns {void} */
function extend(box, to) {
  const [first] = linesOf(box.name);
  if (!to || !first) return;
  const ends = buttonsBeside(first).filter((button) => button === first || button === to);
  const name = nameOf(ends[0], ends[ends.length - 1]);
  if (!boxOf(name)) rename(box, name);
  changed(box);
  box.focus();
}

/** @param {HTMLTextAreaElement} box @returns {void} */
function changed(box) {
  box.dispatchEvent(new Event("input", { bubbles: true }));
  placeComments();
}

/** @param {string} name @param {string} words @returns {HTMLTextAreaElement} */
function newComment(name, words) {
  const comment = Object.assign(document.createElement("div"), { className: "comment" });
  const label = document.createElement("label");
  const box = Object.assign(document.createElement("textarea"), { value: words, rows: 2 });
  box.setAttribute("form", "decision");
  label.append("", box);
  rename(box, name);
  comment.dataset.own = "";
  comment.append(label, newButton("Take in the next line", "plain", () => {
    const last = linesOf(box.name).pop();
    if (last) extend(box, buttonsBeside(last)[buttonsBeside(last).indexOf(last) + 1]);
  }), newButton("Remove", "plain", () => {
    linesOf(box.name).pop()?.focus();
    box.value = "";
    changed(box);
    comment.remove();
    placeComments();
  }));
  document.getElementById("comments")?.append(comment);
  return box;
}

/** @param {LineButton} button @param {string} code @returns {boolean} */
const reads = (button, code) => codeOf(button).trim().split(/\s+/).join(" ") === code;

/** Shows each comment of the last round at the line where it now is too, and links its entry in the list there. @returns {void} */
function placeThreads() {
  const placed = new Set();
  for (const thread of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#requested .thread"))) {
    const { file = "", now = "", code = "" } = thread.dataset;
    const buttons = buttonsOf(file, "[data-current]");
    const line = Number(now);
    // A line that only an earlier revision had, or that lies within a block of an artifact, has no button of its own.
    const removed = buttons.filter((at) => line < 0 && Number(at.value) < 0 && reads(at, code));
    const button = removed.find((at) => at.value === now) ?? removed[0] ?? buttons.findLast((at) => Number(at.value) > 0 && Number(at.value) <= Math.abs(line));
    if (!button) continue;
    const copy = document.getElementById(`at-${thread.id}`) ?? Object.assign(document.createElement("div"), { id: `at-${thread.id}`, className: "thread placed" });
    copy.dataset.own = "";
    if (!copy.firstChild) copy.append(...[...thread.querySelectorAll(reads(button, code) ? "p:not(.place, .was)" : "p:not(.place)")].map((said) => said.cloneNode(true)));
    putBelow(button, copy);
    placed.add(copy);
    thread.querySelector(".place a")?.setAttribute("href", `#${copy.id}`);
  }
  document.querySelectorAll(".placed").forEach((copy) => placed.has(copy) || copy.remove());
}

/** Puts each comment under its lines or, if the page does not show those, beside the decision. @returns {void} */
export function placeComments() {
  placeThreads();
  for (const [name, [words]] of Object.entries(readDraft(document.forms.namedItem("decision")?.dataset.draft ?? ""))) {
    if (name.startsWith("line:") && !boxOf(name)) newComment(name, words);
  }
  document.querySelectorAll(".commented").forEach((button) => button.classList.remove("commented"));
  for (const comment of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".comment"))) {
    const lines = linesOf(comment.querySelector("textarea")?.name ?? "");
    lines.forEach((button) => button.classList.add("commented"));
    if (lines.length > 0) putBelow(lines[lines.length - 1], comment);
    else if (comment.parentElement?.id !== "comments") document.getElementById("comments")?.append(comment);
  }
}

/** @type {HTMLTextAreaElement | undefined} The comment that a click with Shift extends. */
let latest;

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!(target instanceof HTMLButtonElement) || !target.matches(".at")) return;
  if (shiftKey && latest?.isConnected && buttonsBeside(target).includes(linesOf(latest.name)[0])) return extend(latest, target);
  latest = boxOf(nameOf(target, target)) ?? newComment(nameOf(target, target), "");
  placeComments();
  latest.focus();
});

// Tab stops at a file's first line, and the arrows go on from there.
document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.target instanceof HTMLButtonElement) || !event.target.matches(".at")) return;
  const buttons = buttonsBeside(event.target);
  buttons[buttons.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});
