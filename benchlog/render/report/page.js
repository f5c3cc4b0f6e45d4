// The form holds the filter and the sort. The address mirrors it, so that Back and a link bring both back.

const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const form = document.querySelector("form");
const { filter, doubt, sort } = form.elements;
const fields = all("[name]", form);
const menus = all("[name^='label.']", form);
const vocabulary = readVocabulary(JSON.parse(form.dataset.vocabulary));
const collator = new Intl.Collator(undefined, { numeric: true });
const rows = all(".main > tbody").map(readRow);

function readVocabulary({ spoken, aliases, units, plainUnits }) {
  const ways = Object.entries(spoken).flatMap(([name, said]) => [[name.toLowerCase(), name], [said.toLowerCase(), name]]);
  const names = new Map([...ways, ...Object.entries(aliases)]);
  return { spoken: new Map(Object.entries(spoken)), labelNames: new Map(ways), names, units, plainUnits };
}

function readRow(element) {
  const button = element.querySelector("[aria-expanded]");
  const labels = new Map(Object.entries(JSON.parse(element.dataset.labels)));
  const said = [...labels].filter(([name]) => name !== "nodes" && name !== "gpus").map(([name, value]) => `${vocabulary.spoken.get(name)} ${value}`);
  const figures = new Map(all(".list > div", element).map((entry) => {
    const value = "value" in entry.dataset ? Number(entry.dataset.value) : undefined;
    return [entry.dataset.name, { entry, value, units: vocabulary.units[entry.dataset.units], text: entry.lastChild.textContent }];
  }));
  figures.set("name", { text: button.textContent });
  return { element, button, labels, figures, text: [button.textContent, ...said].join(" ") };
}

function setOpen(row, isOpen) {
  row.button.ariaExpanded = isOpen;
  row.element.querySelector(".detail").hidden = !isOpen;
}

function sortedBy() {
  return { name: sort.value.replace(/^-/, ""), sign: sort.value.startsWith("-") ? -1 : 1 };
}

function applySort() {
  const { name, sign } = sortedBy();
  const ordered = [...rows].sort((one, other) => {
    const [a, b] = [one.figures.get(name), other.figures.get(name)];
    return a && b ? sign * (a.value - b.value || collator.compare(a.text, b.text)) : !a - !b;
  });
  for (const { element } of ordered) element.parentNode.append(element);
  for (const title of all(".main > thead th")) {
    title.ariaSort = title.dataset.name !== name ? null : sign > 0 ? "ascending" : "descending";
  }
}

function applyFilter() {
  const { tests } = readFilter(filter.value, rows, vocabulary);
  for (const menu of menus.filter((menu) => menu.value)) {
    tests.push((row) => (row.labels.get(menu.name.slice("label.".length)) ?? "–") === menu.value);
  }
  if (doubt.value) tests.push((row) => row.element.classList.contains(doubt.value));
  for (const row of rows) row.element.hidden = !tests.every((test) => test(row));
  for (const section of all(".figures")) section.hidden = !section.querySelector(".main > tbody:not([hidden])");
}

// A figure that is sorted or limited by stands under the row's name where its column has no room.
function showAsked() {
  const { limits } = readFilter(filter.value, rows, vocabulary);
  const asked = new Set([...JSON.parse(form.dataset.asked), sortedBy().name, ...limits.map((limit) => limit.name)]);
  const inView = new Map(all(".main").map((table) => {
    const titles = all("thead th", table).filter((title) => getComputedStyle(title).display !== "none");
    return [table, titles.map((title) => title.dataset.name)];
  }));
  for (const row of rows) {
    const names = [...asked].filter((name) => row.figures.has(name) && !inView.get(row.element.parentNode).includes(name));
    row.element.querySelector(".asked").replaceChildren(...names.map((name) => row.figures.get(name).entry.cloneNode(true)));
  }
}

// What stands for no row that is shown is faint, and a picture with nothing else goes.
function showPictures(isFiltered) {
  const shown = new Set(rows.filter((row) => !row.element.hidden).map((row) => row.element.dataset.tag));
  for (const drawn of all("[data-of]")) {
    drawn.classList.toggle("faint", isFiltered && !drawn.dataset.of.split("_").some((tag) => shown.has(tag)));
  }
  for (const picture of all(".pictures, .panels > figure")) {
    picture.hidden = Boolean(picture.querySelector("[data-of]")) && !picture.querySelector("[data-of]:not(.faint)");
  }
}

function showNotes(isFiltered) {
  const marked = new Set(all(".main > tbody:not([hidden]) .mark").map((mark) => mark.hash.slice(1)));
  for (const note of all(".notes > [id]")) note.hidden = isFiltered && !marked.has(note.id);
  for (const cases of all(".cases, #left-out")) cases.hidden = isFiltered;
  for (const remark of all(".if-filtered")) remark.hidden = !isFiltered;
  document.getElementById("no-warnings").hidden = Boolean(document.querySelector("#warnings > .notes > :not([hidden])"));
}

function showStatus(shown) {
  const chosen = all("select", form).filter((menu) => menu.value).map((menu) => `${menu.ariaLabel}: ${menu.selectedOptions[0].text}`);
  const parts = [filter.value.trim() && `filter: ${filter.value.trim()}`, ...chosen].filter(Boolean);
  document.getElementById("count").value = `${shown} of ${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
  document.getElementById("chosen").textContent = parts.length ? ` (${parts.join("; ")})` : "";
}

// Says under the field what is wrong with a limit. A name that is offered is a button, which puts it in.
function showFault() {
  const { fault, given, offer } = readFilter(filter.value, rows, vocabulary).limits.find((limit) => limit.fault) ?? {};
  const message = document.getElementById("fault");
  message.hidden = !fault;
  message.textContent = fault ?? "";
  filter.ariaInvalid = Boolean(fault);
  if (!offer) return;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: offer });
  button.addEventListener("click", () => {
    const corrected = (limit, name) => (name === given ? offer + limit.slice(name.length) : limit);
    filter.value = filter.value.replace(new RegExp(LIMIT, "g"), corrected);
    change(filter);
    filter.focus();
  });
  message.append(" Did you mean ", button, "?");
}

function apply() {
  applyFilter();
  const shown = rows.filter((row) => !row.element.hidden).length;
  showFault();
  showAsked();
  showPictures(shown < rows.length);
  showNotes(shown < rows.length);
  showStatus(shown);
}

function address() {
  const url = new URL(location);
  url.search = new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));
  return url;
}

function change(field) {
  history.replaceState(null, "", address());
  if (field === sort) applySort();
  apply();
}

function followAddress() {
  const given = new URLSearchParams(location.search);
  for (const field of fields) field.value = given.get(field.name) ?? "";
  applySort();
  apply();
  const target = rows.find((row) => `#${row.element.id}` === location.hash);
  if (target) setOpen(target, true);
}

for (const row of rows) {
  row.button.addEventListener("click", () => setOpen(row, row.button.ariaExpanded !== "true"));
}
for (const title of all(".main > thead th")) {
  title.addEventListener("click", () => {
    sort.value = (sort.value === title.dataset.name ? "-" : "") + title.dataset.name;
    change(sort);
  });
}
// A link to what the filter hid leads to a new address without it, so that Back returns to the filter.
for (const link of all("header a, nav a, .bars a")) {
  link.addEventListener("click", (event) => {
    const target = document.getElementById(link.hash.slice(1));
    const countsWhatIsHidden = link.closest("header") && target.querySelector(".if-filtered:not([hidden])");
    if (!target.hidden && !countsWhatIsHidden) return;
    event.preventDefault();
    history.pushState(null, "", `?${new URLSearchParams(sort.value ? { sort: sort.value } : {})}${link.hash}`);
    followAddress();
    target.scrollIntoView();
  });
}
form.addEventListener("input", (event) => change(event.target));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  for (const field of fields) field.value = "";
  change(sort);
});
for (const event of ["pageshow", "popstate"]) addEventListener(event, followAddress);
addEventListener("resize", showAsked);
addEventListener("beforeprint", () => all("header details, .cases details").forEach((details) => (details.open = true)));
followAddress();
