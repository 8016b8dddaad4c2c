// @ts-check
// Keeps what is typed and ticked in this browser, until it has been sent. A form or a fieldset names its draft in data-draft.

/** @typedef {Record<string, string[]>} Draft The values that are filled in, by the names of their controls. */
/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {HTMLFormElement | HTMLFieldSetElement} Scope */

const prefix = `conductor ${document.querySelector(".project")?.textContent} ${document.body.dataset.intent?.replace(document.body.dataset.root ?? "", "")} `;

/** @param {string} name @returns {Draft} */
export const readDraft = (name) => JSON.parse(localStorage.getItem(prefix + name) ?? "{}");

/** An empty draft is removed. @param {string} name @param {Draft} draft @returns {void} */
export function writeDraft(name, draft) {
  if (Object.keys(draft).length > 0) localStorage.setItem(prefix + name, JSON.stringify(draft));
  else localStorage.removeItem(prefix + name);
}

/** @returns {string[]} */
export const draftNames = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));

/** @returns {Scope[]} */
export const scopes = () => [.../** @type {NodeListOf<Scope>} */ (document.querySelectorAll("[data-draft]"))];

/** @param {Scope} scope @returns {Control[]} */
const controlsOf = (scope) => /** @type {Control[]} */ ([...scope.elements].filter((e) => e.matches("textarea, select, input:not([type=hidden])")));

/** @param {Control} control @returns {control is HTMLInputElement} */
const isTick = (control) => control.type === "checkbox" || control.type === "radio";

/** @param {Scope} scope @returns {void} */
export function saveDraft(scope) {
  /** @type {Draft} */
  const draft = {};
  for (const control of controlsOf(scope)) {
    if (isTick(control) ? control.checked : control.value.trim()) (draft[control.name] ??= []).push(control.value);
  }
  writeDraft(scope.dataset.draft ?? "", draft);
}

/** @param {Scope} scope @param {Draft} draft @returns {void} */
export function fill(scope, draft) {
  for (const control of controlsOf(scope)) {
    const values = draft[control.name];
    if (!values) continue;
    if (isTick(control)) control.checked = values.includes(control.value);
    else if (control instanceof HTMLSelectElement) control.value = [...control.options].find((option) => values.includes(option.value))?.value ?? "";
    else control.value = values[0];
  }
}

/** @type {WeakSet<Scope>} */
const restored = new WeakSet();

/** Fills in each form that has just appeared. @returns {void} */
export function restoreDrafts() {
  for (const scope of scopes().filter((found) => !restored.has(found))) {
    restored.add(scope);
    fill(scope, readDraft(scope.dataset.draft ?? ""));
  }
}

document.addEventListener("input", ({ target }) => {
  const scope = scopes().find((found) => controlsOf(found).some((control) => control === target));
  if (scope) saveDraft(scope);
});

// Another tab has changed a draft. This one would write over that, unless it takes it up.
addEventListener("storage", ({ key }) => {
  for (const scope of scopes().filter((found) => prefix + found.dataset.draft === key)) {
    for (const control of controlsOf(scope)) {
      if (isTick(control)) control.checked = false;
      else control.value = "";
    }
    restored.delete(scope);
  }
});

// A radio button cannot be unticked by itself.
document.addEventListener("click", ({ target }) => {
  const scope = target instanceof Element && target.matches(".clear") ? scopes().find((found) => found.contains(target)) : undefined;
  if (!scope) return;
  const ticks = controlsOf(scope).filter(isTick);
  ticks.forEach((tick) => (tick.checked = false));
  ticks[0]?.focus();
  saveDraft(scope);
});
