
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function choose(run) {
  for (const item of all("[data-run]")) item.classList.toggle("chosen", item.dataset.run === run);
  for (const article of all("[data-details]")) article.hidden = article.dataset.details !== run;
  for (const line of all("#timeline [id^='run-']")) {
    const own = line.id.startsWith(`run-${run}-`);
    line.classList.toggle("chosen", own);
    line.classList.toggle("faded", !own);
    if (own) line.parentNode.append(line); // in front
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const number = (row) => parseFloat(row.cells[heading.cellIndex]?.dataset.value?.replace("inf", "Infinity"));
  const byName = (a, b) => sign * a.cells[0].textContent.localeCompare(b.cells[0].textContent, "en", { numeric: true });
  // Rows with no figure go last, either way.
  const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
  body.append(...[...body.rows].sort(heading.cellIndex === 0 ? byName : byNumber));
}

for (const item of all("[data-run]")) item.addEventListener("click", () => choose(item.dataset.run));
for (const heading of all(".sortable thead th")) heading.addEventListener("click", () => sortBy(heading));
for (const slider of all(".wipe input")) {
  slider.addEventListener("input", () => slider.parentNode.style.setProperty("--at", `${slider.value}%`));
}
for (const tabs of all(".tabs")) {
  const buttons = all(":scope > [role=tablist] button", tabs);
  const show = (shown) => {
    buttons.forEach((button, place) => button.setAttribute("aria-selected", place === shown));
    all(":scope > .panel", tabs).forEach((panel, place) => (panel.hidden = place !== shown));
  };
  buttons.forEach((button, place) => {
    button.role = "tab";
    button.addEventListener("click", () => show(place));
  });
  show(0);
}
const first = document.querySelector("[data-chosen]") ?? document.querySelector("[data-details]");
if (first) choose(first.dataset.details);
