// @ts-check
// Changes the page in place, so that the caret, the scroll, what is unfolded and what is typed all stay.

/** A script has added such a node, and the server knows nothing of it. @param {Node} node @returns {boolean} */
const isOwn = (node) => node instanceof HTMLElement && "own" in node.dataset;

/** @param {Node} node @returns {string} */
const keyOf = (node) => node.nodeName + (node instanceof Element ? `#${node.id}` : "");

/** Makes an element like a fresh copy of it, but for some parts. @param {Element} shown @param {Element} fresh @param {Element[]} held @returns {void} */
export function morph(shown, fresh, held) {
  if (held.includes(shown)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  if (!(shown instanceof HTMLTextAreaElement)) morphChildren(shown, fresh, held);
}

/** Removes what has gone before it adds anything, so that no node which stays is moved. @param {Element} shown @param {Element} fresh @param {Element[]} held @returns {void} */
function morphChildren(shown, fresh, held) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of [...shown.childNodes].filter((child) => !isOwn(child)).reverse()) {
    const alike = unused.get(keyOf(node)) ?? [];
    alike.push(node);
    unused.set(keyOf(node), alike);
  }
  // Text has no state to keep, and matching it would pull elements out of their order.
  const pairs = [...fresh.childNodes].map((node) => ({ node, kept: node instanceof Element ? unused.get(keyOf(node))?.pop() : undefined }));
  for (const nodes of unused.values()) nodes.forEach((node) => node.remove());
  let next = shown.firstChild;
  for (const { node, kept } of pairs) {
    while (next && isOwn(next)) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else shown.insertBefore(kept ?? node, next);
    if (kept instanceof Element && node instanceof Element && !kept.isEqualNode(node)) morph(kept, node, held);
  }
}
