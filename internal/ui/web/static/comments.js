// @ts-check
// Comments on lines of a diff. Each is a field of the decision, named "line:NUMBER:PATH", a tab, and the line's code. A removed line's number is negative.
import { readDraft } from "./drafts.js";

/** @param {Element} button @returns {string} */
function nameOf(button) {
  return `line:${button.getAttribute("value")}:${button.closest(".patch")?.getAttribute("data-path")}\t${button.nextElementSibling?.textContent?.slice(0, 200)}`;
}

/** @param {string} name @returns {HTMLTextAreaElement | undefined} */
const boxOf = (name) => [...document.querySelectorAll("textarea")].find((box) => box.name === name);

/** @param {string} path @param {string} line @returns {string} */
export const placeOf = (path, line) => (line.startsWith("-") ? `the removed line ${line.slice(1)} of ${path}` : `${path}:${line}`);

/** @param {string} name @param {string} words @returns {HTMLElement} */
function newComment(name, words) {
  const [, line, ...path] = name.split("\t")[0].split(":");
  const comment = Object.assign(document.createElement("label"), { className: "comment", textContent: `Your comment on ${placeOf(path.join(":").split("/").pop() ?? "", line)}` });
  const box = Object.assign(document.createElement("textarea"), { name, value: words, rows: 2 });
  box.setAttribute("form", "decision");
  comment.dataset.own = "";
  comment.append(box);
  return comment;
}

/** Puts each comment under its line or, if the page does not show that, beside the decision. @returns {void} */
export function placeComments() {
  const form = document.forms.namedItem("decision");
  const comments = Object.entries(readDraft(form?.dataset.draft ?? "")).filter(([name]) => name.startsWith("line:"));
  if (comments.length === 0) return;
  const lines = new Map([...document.querySelectorAll(".patch button")].map((button) => [nameOf(button), button.parentElement]));
  for (const [name, [words]] of comments) {
    const comment = boxOf(name)?.parentElement ?? newComment(name, words);
    const line = lines.get(name);
    if (line && line.nextElementSibling !== comment) line.after(comment);
    else if (!line && comment.parentElement?.id !== "comments") document.getElementById("comments")?.append(comment);
  }
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || !target.matches(".patch button")) return;
  if (!boxOf(nameOf(target))) target.parentElement?.after(newComment(nameOf(target), ""));
  boxOf(nameOf(target))?.focus();
});

// Tab stops at a file's first line, and the arrows go on from there.
document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.target instanceof HTMLButtonElement) || !event.target.matches(".patch button")) return;
  const buttons = [...(event.target.closest(".patch")?.querySelectorAll("button") ?? [])];
  buttons[buttons.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});
