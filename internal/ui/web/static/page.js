// @ts-check
// The server renders everything. These scripts keep the page current, and keep what the person has typed.
import { placeComments } from "./comments.js";
import { drawDiagrams } from "./diagrams.js";
import { restoreDrafts } from "./drafts.js";
import { showMarks } from "./files.js";
import { sendForms } from "./forms.js";
import { follow } from "./live.js";
import { showOutlook } from "./outlook.js";
import { showUnsent } from "./unsent.js";

/** @returns {void} */
function showTimes() {
  for (const clock of document.querySelectorAll("time[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - Number(clock.getAttribute("data-since"))) / 1000));
    clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}

/** Adds to what the server has sent. @returns {void} */
function decorate() {
  placeComments();
  restoreDrafts();
  showUnsent();
  drawDiagrams();
  showTimes();
  showMarks();
  showOutlook();
}

/** Leads from an address without the page's secret path, such as a bookmark, to the page. Only this origin can read the path. @returns {void} */
function findRoot() {
  const { root } = document.body.dataset;
  const known = localStorage.getItem("root");
  if (root) localStorage.setItem("root", root);
  else if (known && !location.pathname.startsWith(`${known}/`)) location.replace(known + location.pathname + location.search);
}

findRoot();
decorate();
sendForms(follow(decorate));
setInterval(showTimes, 1000);
addEventListener("storage", decorate);
