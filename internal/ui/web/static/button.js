// @ts-check

/** Makes a button that acts in the page, and sends no form. @param {string} label @param {string} className @param {() => void} act @returns {HTMLButtonElement} */
export const newButton = (label, className, act) => Object.assign(document.createElement("button"), { type: "button", className, textContent: label, onclick: act });
