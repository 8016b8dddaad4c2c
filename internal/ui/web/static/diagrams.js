// @ts-check
// Has Mermaid draw each diagram in a frame that has no origin, so that nothing in one can reach the page or the server.

const tallest = 4000;
const dark = matchMedia("(prefers-color-scheme: dark)");

/** @param {HTMLElement} figure @param {string} words @returns {void} */
function showSourceOnly(figure, words) {
  figure.className = "undrawn quiet";
  figure.textContent = words;
}

/** @param {string} source @returns {HTMLElement} */
function figureOf(source) {
  const figure = document.createElement("figure");
  Object.assign(figure.dataset, { own: "", source });
  const { getMermaid } = document.body.dataset;
  if (getMermaid) {
    showSourceOnly(figure, `This diagram is shown as its source. To have it drawn, run: ${getMermaid}`);
    return figure;
  }
  const frame = Object.assign(document.createElement("iframe"), { title: "Diagram", loading: "lazy" });
  frame.setAttribute("sandbox", "allow-scripts");
  frame.src = "/static/diagram.html";
  frame.onload = () => ask(frame);
  const fold = Object.assign(document.createElement("details"), { className: "source" });
  fold.append(Object.assign(document.createElement("summary"), { textContent: "Diagram source" }),
    Object.assign(document.createElement("pre"), { textContent: source, tabIndex: 0 }));
  figure.className = "drawn";
  figure.append(frame, fold);
  return figure;
}

/** @param {HTMLIFrameElement} frame @returns {void} */
const ask = (frame) => frame.contentWindow?.postMessage({ source: frame.parentElement?.dataset.source, dark: dark.matches }, "*");

/** @returns {void} */
export function drawDiagrams() {
  for (const figure of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("figure[data-source]"))) {
    const block = figure.previousElementSibling;
    if (!block?.matches("pre.mermaid") || block.textContent !== figure.dataset.source) figure.remove();
  }
  for (const block of document.querySelectorAll("pre.mermaid:not(:has(+ figure[data-source]))")) block.after(figureOf(block.textContent ?? ""));
}

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((found) => found.contentWindow === source);
  if (!frame?.parentElement) return;
  if (data.error) showSourceOnly(frame.parentElement, `This diagram is shown as its source, since Mermaid cannot draw it: ${String(data.error).slice(0, 400)}`);
  else frame.height = String(Math.min(Number(data.height), tallest));
});

dark.addEventListener("change", () => document.querySelectorAll("iframe").forEach(ask));
