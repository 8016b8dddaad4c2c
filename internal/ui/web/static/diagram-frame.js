// @ts-check
// Runs inside a diagram's frame: draws the source that the page sends, and answers with its height or with an error.

/** @type {{initialize(settings: object): void, render(id: string, source: string): Promise<{svg: string}>}} */
const drawer = Reflect.get(window, "mermaid");
const drawing = /** @type {HTMLElement} */ (document.getElementById("drawing"));

let drawn = 0;

/** @param {string} source @param {boolean} dark @returns {Promise<void>} */
async function draw(source, dark) {
  drawer.initialize({ startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true, theme: dark ? "dark" : "neutral", fontFamily: "system-ui, sans-serif" });
  drawing.innerHTML = (await drawer.render(`diagram-${++drawn}`, source)).svg;
  const svg = /** @type {SVGSVGElement} */ (drawing.querySelector("svg"));
  drawing.style.setProperty("--full", `${svg.viewBox.baseVal.width}px`);
}

addEventListener("message", ({ source, data }) => {
  if (source === parent) draw(data.source, data.dark).catch((error) => parent.postMessage({ error: String(error?.message ?? error) }, "*"));
});

// A diagram is first shown whole. A click or Enter gives it its full size, and follows none of its links.
addEventListener("click", (event) => {
  event.preventDefault();
  drawing.classList.toggle("full");
}, true);
addEventListener("keydown", ({ key }) => key === "Enter" && drawing.classList.toggle("full"));

new ResizeObserver(() => drawing.firstChild && parent.postMessage({ height: drawing.offsetHeight }, "*")).observe(drawing);
