// What the reader does: sorting, searching and stepping. The address keeps all of it.

const ADDRESS_DELAY = 150; // ms. Browsers refuse an address that changes as fast as a held key repeats.

// Without accents or letter case, and with µ, μ and u alike.
const folded = (line) =>
  line.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("μ", "u").replace(/\s+/g, " ").trim();
const searched = everyRow.map((row) => folded(headingOf(row)));
let sorted = everyRow;
let addressTimer;

function writeAddress() {
  const address = new URLSearchParams();
  if (state.row !== undefined) address.set("curve", words.names[state.row]);
  if ($("#search").value) address.set("search", $("#search").value);
  if (state.column) address.set(state.direction > 0 ? "sort" : "reverse", state.column.heading);
  data.facets.forEach(({ title, labels }, i) => state.chosen[i].forEach((own) => address.append(title, labels[own])));
  history.replaceState(null, "", `#${address}`);
}

function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  $("#search").value = address.get("search") ?? "";
  state.chosen = data.facets.map(({ title, labels }) => {
    return new Set(address.getAll(title).map((label) => labels.indexOf(label)).filter((group) => group >= 0));
  });
  const heading = address.get("sort") ?? address.get("reverse");
  sort(columns.find((column) => column.heading === heading), address.has("sort") ? 1 : -1);
  filter(words.names.indexOf(address.get("curve")));
}

// The first change is written at once, and any that follow fast are written together.
function keepInAddress() {
  if (addressTimer === undefined) writeAddress();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    addressTimer = undefined;
    writeAddress();
  }, ADDRESS_DELAY);
}

// Curves with no value come last in either direction.
function sort(column, direction) {
  Object.assign(state, { column, direction });
  const keys = column?.keys;
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const byName = (a, b) => direction * natural(words.names[a], words.names[b]);
  const byKey = (a, b) => Number.isNaN(keys[a]) - Number.isNaN(keys[b]) || direction * (keys[a] - keys[b]) || 0;
  sorted = column ? [...everyRow].sort(keys ? byKey : byName) : everyRow;
  for (const { cell } of columns) cell.removeAttribute("aria-sort");
  column?.cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

// It shows the wanted curve if that is listed, else one whose whole name was typed, else the first.
function filter(wanted) {
  const query = folded($("#search").value);
  const inGroups = (row) => state.chosen.every((own, i) => !own.size || own.has(data.facets[i].member[row]));
  state.rows = sorted.filter((row) => searched[row].includes(query) && inGroups(row));
  data.facets.forEach(({ buttons }, i) => {
    buttons.forEach((button, group) => button.setAttribute("aria-pressed", state.chosen[i].has(group)));
  });
  const terms = data.facets.flatMap(({ title, labels }, i) =>
    state.chosen[i].size ? `${title}: ${[...state.chosen[i]].map((group) => labels[group]).join(" or ")}` : [],
  );
  if (query) terms.push(`named “${$("#search").value.trim()}”`);
  const total = `${counted(everyRow.length)} curves`;
  const some = [`${counted(state.rows.length)} of ${total}`, ...terms].join(" · ");
  $("#found").textContent = terms.length ? some : `All ${total}`;
  enable("#clear", terms.length);
  const typed = (row) => searched[row] === query || words.names[row] === query;
  select(state.rows.includes(wanted) ? wanted : (state.rows.find(typed) ?? state.rows[0]), true);
}

function select(row, anew = false) {
  const page = Math.max(Math.floor(state.rows.indexOf(row) / PAGE_ROWS), 0);
  anew ||= page !== state.page;
  Object.assign(state, { row, page });
  showTable(anew);
  showDetail();
  if (started) keepInAddress();
}

const selectAt = (position) => select(state.rows[clamp(position, 0, state.rows.length - 1)]);
const move = (distance, from = state.row) => selectAt(state.rows.indexOf(from) + distance);
const rowOf = (node) => node.closest("[data-row]")?.dataset.row;

function turnPage(distance) {
  const first = (state.page + distance) * PAGE_ROWS;
  if (first >= 0 && first < state.rows.length) selectAt(first);
}

function redraw() {
  showOverview();
  showPlate();
  showTable(true);
  showDetail();
}

function setPrinting(on) {
  if (state.printing === on) return;
  state.printing = on;
  showTable(true);
}

let started = false;
showHeadings((column) => {
  sort(column, state.column === column ? -state.direction : 1);
  filter();
});
$("#quantity").append(...data.blocks[0].profiles.map(({ name }) => html("option", {}, name)));

document.querySelectorAll("[data-facet]").forEach((card, i) => {
  data.facets[i].buttons = card.querySelectorAll("button");
  data.facets[i].buttons.forEach((button, group) => {
    button.onclick = () => {
      if (!state.chosen[i].delete(group)) state.chosen[i].add(group);
      filter();
    };
  });
});
$("#search").oninput = () => filter();
$("#clear").onclick = () => {
  $("#search").value = "";
  for (const own of state.chosen) own.clear();
  filter();
};
$("#list tbody").onclick = ({ target, detail }) => {
  const selecting = detail > 0 && !getSelection().isCollapsed && $("#list").contains(getSelection().focusNode);
  if (selecting || rowOf(target) === undefined) return;
  select(Number(rowOf(target)));
  // On a narrow screen the curve is below the table, out of sight.
  if ($("#back").offsetParent) {
    $("#detail").focus({ preventScroll: true });
    $("#detail").scrollIntoView();
  } else $("#list [aria-current]").focus();
};
document.onkeydown = (event) => {
  const focused = rowOf(event.target);
  const inTable = { PageUp: -PAGE_ROWS, PageDown: PAGE_ROWS, Home: -Infinity, End: Infinity };
  const distance = { ArrowUp: -1, ArrowDown: 1, ...(focused && inTable) }[event.key];
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing;
  if (!distance || modified || event.target.matches("select") || everyRow.length === 1) return;
  event.preventDefault();
  move(distance, focused ? Number(focused) : state.row);
};
$(".skip").onclick = (event) => {
  event.preventDefault(); // it would replace the address
  $("#curves").focus();
};
$("#back").onclick = () => $("#list [aria-current]").focus();
$("#previous").onclick = () => move(-1);
$("#next").onclick = () => move(1);
$("#earlier").onclick = () => turnPage(-1);
$("#later").onclick = () => turnPage(1);
$("#shared").onchange = redraw;
$("#quantity").onchange = showDetail;
$("#export").onclick = exportRows;
$("#png").onclick = savePng;
$("#svg").onclick = saveSvg;
window.onhashchange = readAddress;
window.onbeforeprint = () => setPrinting(true);
window.onafterprint = () => setPrinting(false);
matchMedia("print").onchange = ({ matches }) => setPrinting(matches);

$("#trouble").hidden = true;
$("#panes").hidden = false;
showOverview();
showPlates();
readAddress();
started = true;

let drawnWidth = document.body.clientWidth;
window.onresize = () => {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  redraw();
};
