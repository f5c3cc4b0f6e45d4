const filter = document.getElementById("filter");
const rows = [...document.querySelectorAll(".main > tbody")];
const collator = new Intl.Collator(undefined, { numeric: true });

function setOpen(row, isOpen) {
  row.querySelector("[aria-expanded]").ariaExpanded = isOpen;
  row.querySelector(".detail").hidden = !isOpen;
}

// Only what is shown counts: the table's heading, the row's name, and the columns that fit this screen.
function shownText(row) {
  const table = row.parentNode;
  const [name, ...cells] = row.rows[0].cells;
  const isShown = (cell) => getComputedStyle(table.tHead.rows[0].cells[cell.cellIndex]).display !== "none";
  const parts = [table.parentNode.querySelector(".shared"), name.querySelector("button"), ...cells.slice(0, -1).filter(isShown)];
  return parts.map((part) => part?.textContent ?? "").join(" ").toLowerCase();
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const texts = words.length ? rows.map(shownText) : [];
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => texts[index].includes(word));
  });
  for (const section of document.querySelectorAll(".figures")) {
    section.hidden = !section.querySelector(".main > tbody:not([hidden])");
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").value = `${shown} of ${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
}

function keepFilter() {
  const url = new URL(location);
  url.search = filter.value ? new URLSearchParams({ filter: filter.value }) : "";
  history.replaceState(null, "", url);
  applyFilter();
}

function followAddress() {
  filter.value = new URLSearchParams(location.search).get("filter") ?? "";
  applyFilter();
  const target = document.getElementById(location.hash.slice(1));
  if (rows.includes(target)) setOpen(target, true);
}

function sortBy(title) {
  const table = title.closest("table");
  const sign = title.ariaSort === "ascending" ? -1 : 1;
  for (const other of title.parentNode.children) other.ariaSort = null;
  title.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = [...table.tBodies].map((row) => {
    const cell = row.rows[0].cells[title.cellIndex];
    const text = (cell.querySelector("button") ?? cell).textContent.trim();
    return { row, text, value: Number(cell.dataset.sort), isBlank: text === "" || text === "–" };
  });
  keyed.sort((a, b) => a.isBlank - b.isBlank || sign * (a.value - b.value || collator.compare(a.text, b.text)));
  table.append(...keyed.map((entry) => entry.row));
}

for (const row of rows) {
  const button = row.querySelector("[aria-expanded]");
  button.addEventListener("click", () => setOpen(row, button.ariaExpanded !== "true"));
}
for (const title of document.querySelectorAll(".main > thead th")) {
  title.addEventListener("click", () => sortBy(title));
}
// A link into a table shows its target, whatever the filter hid.
for (const link of document.querySelectorAll("header a, nav a")) {
  link.addEventListener("click", () => {
    if (document.getElementById(link.hash.slice(1)).hidden) {
      filter.value = "";
      keepFilter();
    }
  });
}
filter.addEventListener("input", keepFilter);
filter.form.addEventListener("submit", (event) => event.preventDefault());
for (const event of ["pageshow", "popstate"]) addEventListener(event, followAddress);
addEventListener("resize", applyFilter);
followAddress();
