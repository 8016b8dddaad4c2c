// @ts-check
// Has the server say what each decision would do with the form as it is now.

let asked = "";
/** @type {string[]} */
let told = [];

/** @returns {void} */
function show() {
  ["if-approved", "if-rejected"].forEach((id, i) => {
    const place = document.getElementById(id);
    if (place && told[i] && place.textContent !== told[i]) place.textContent = told[i];
  });
}

/** @returns {Promise<void>} */
export async function showOutlook() {
  const form = document.forms.namedItem("decision");
  if (!form) return;
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if (new URLSearchParams(asked).get("gate") !== body.get("gate")) told = [];
  show();
  const question = (asked = body.toString());
  const answer = await fetch(`${document.body.dataset.intent}/outlook`, { method: "POST", body }).then((r) => (r.ok ? r.text() : ""), () => "");
  if (question !== asked) return;
  told = answer ? answer.split("\n") : ["Conductor does not say what this would do now.", "Conductor does not say what this would do now."];
  show();
}

let typing = 0;
document.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(showOutlook, 80);
});
