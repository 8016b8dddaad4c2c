// @ts-check
// Keeps the marks of the files that the person has read. A mark goes when its file changes.
import { readDraft, writeDraft } from "./drafts.js";

/** @returns {HTMLInputElement[]} */
const marks = () => [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".read input"))];

/** @param {Element} mark @returns {string} */
const fileOf = (mark) => mark.closest(".change")?.id ?? "";

/** @param {Element} mark @param {boolean} isOpen @returns {void} */
const setOpen = (mark, isOpen) => void mark.closest(".change")?.querySelector("details")?.toggleAttribute("open", isOpen);

/** Points out, in the tree, the file at the top of the screen. @returns {void} */
function showPlace() {
  const file = [...document.querySelectorAll("#changes .change")].find((change) => change.getBoundingClientRect().bottom > 48);
  const aim = file && file.getBoundingClientRect().top < innerHeight / 2 ? `#${file.id}` : "";
  document.querySelectorAll("#tree a").forEach((link) => (link.ariaCurrent = link.getAttribute("href") === aim ? "true" : null));
}

addEventListener("scroll", showPlace, { passive: true });

/** @returns {void} */
export function showMarks() {
  showPlace();
  const read = readDraft("read");
  for (const mark of marks()) {
    const isRead = read[fileOf(mark)]?.includes(mark.value) ?? false;
    if (isRead !== mark.checked) setOpen(mark, !isRead);
    mark.checked = isRead;
    document.querySelectorAll(`.tree [href="#${fileOf(mark)}"]`).forEach((link) => link.classList.toggle("is-read", isRead));
  }
  const ofCode = marks().filter((mark) => mark.closest("#changes"));
  const count = document.getElementById("read-count");
  if (count && ofCode.length > 1) count.textContent = `${ofCode.filter((mark) => mark.checked).length} of ${ofCode.length} files read`;
}

/** How many versions of one file stay marked, since a unit's part of it differs from all of it. */
const versionsKept = 4;

document.addEventListener("change", ({ target: mark }) => {
  if (!(mark instanceof HTMLInputElement) || !mark.matches(".read input")) return;
  const read = readDraft("read");
  read[fileOf(mark)] = (read[fileOf(mark)] ?? []).filter((version) => version !== mark.value).concat(mark.checked ? mark.value : []).slice(-versionsKept);
  writeDraft("read", read);
  setOpen(mark, !mark.checked);
  mark.closest(".change")?.scrollIntoView({ block: "nearest" });
  showMarks();
});

// A link into a file that is folded unfolds it.
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.matches(".unfold")) document.querySelectorAll("#changes details:not(.read:has(:checked) + *)").forEach((fold) => fold.setAttribute("open", ""));
  const aim = document.getElementById(target.closest('a[href^="#"]')?.getAttribute("href")?.slice(1) ?? "");
  for (const fold of [aim?.closest(".change")?.querySelector("details"), aim?.closest(".fold")]) fold?.setAttribute("open", "");
});
