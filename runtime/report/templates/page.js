// Sorts, filters and shows. Only one page of rows and one curve are ever in the document.

const PAGE_ROWS = 15;
const FEWEST_FOR_HISTOGRAM = 10;
const $ = (selector) => document.querySelector(selector);
const counted = (count) => count.toLocaleString("en");

const everyRow = words.names.map((_, row) => row);
const folded = words.names.map((name) => name.toLowerCase());
const facetNamed = (title) => data.facets.find((facet) => facet.title === title);
const potencies = facetNamed("EC50");
const wordy = data.facets.filter((facet) => facet.title === "Activity");
const columns = [
  { heading: "Curve" },
  ...data.columns.map((column) => ({ ...column, kind: "number" })),
  ...wordy.map(({ title, labels, member }) => ({ heading: title, keys: member, labels, kind: "wordy" })),
];

const state = { chosen: data.facets.map(() => new Set()), column: null, direction: 1, rows: everyRow, page: 0, row: 0 };
let sorted = everyRow;

const sharedRange = () => ($("#shared").checked ? data.sharedRange : null);
const withUnit = (name, unit) => (unit ? `${name} (${unit})` : name);
// A browser would break 1e-09 at its hyphen.
const unbroken = (line) =>
  line.split(/(\d[\d.]*e-\d+)/).map((piece, i) => (i % 2 ? html("span", { class: "whole" }, piece) : piece));
// Unlike `disabled`, this leaves the focus where it is.
const enable = (selector, on) => $(selector).setAttribute("aria-disabled", !on);

// Curves with no value come last in either direction.
function sortBy(column) {
  state.direction = state.column === column ? -state.direction : 1;
  state.column = column;
  const { keys } = column;
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const byName = (a, b) => state.direction * natural(words.names[a], words.names[b]);
  const byKey = (a, b) => Number.isNaN(keys[a]) - Number.isNaN(keys[b]) || state.direction * (keys[a] - keys[b]) || 0;
  sorted = [...everyRow].sort(keys ? byKey : byName);
  for (const { cell } of columns) cell.removeAttribute("aria-sort");
  column.cell.setAttribute("aria-sort", state.direction > 0 ? "ascending" : "descending");
  filter();
}

function filter() {
  const query = $("#search").value.trim().toLowerCase();
  const inGroups = (row) => state.chosen.every((own, i) => !own.size || own.has(data.facets[i].member[row]));
  state.rows = sorted.filter((row) => folded[row].includes(query) && inGroups(row));
  data.facets.forEach(({ buttons }, i) => {
    buttons.forEach((button, group) => button.setAttribute("aria-pressed", state.chosen[i].has(group)));
  });
  const terms = data.facets.flatMap(({ title, labels }, i) =>
    state.chosen[i].size ? `${title}: ${[...state.chosen[i]].map((group) => labels[group]).join(" or ")}` : [],
  );
  const some = query || terms.length;
  const total = `${counted(everyRow.length)} curves`;
  $("#found").textContent = some ? [`${counted(state.rows.length)} of ${total}`, ...terms].join(" · ") : `All ${total}`;
  enable("#clear", some);
  select(state.rows.find((row) => folded[row] === query) ?? state.rows[0]);
}

function tableRow(row) {
  const name = words.names[row];
  const button = html("button", { type: "button", title: name, tabindex: -1 }, name);
  const cells = columns
    .slice(1)
    .map(({ kind, texts, labels, keys }) => html("td", { class: kind }, texts?.[row] ?? labels[keys[row]]));
  const cautions = words.cautions[row].join(" ");
  const line = html(
    "tr",
    { "data-row": row },
    html("th", { scope: "row" }, button),
    html("td", {}, thumbnail(curveOf(row), sharedRange())),
    html(
      "td",
      { class: "caution" },
      cautions && html("b", { role: "img", title: cautions, "aria-label": cautions }, "!"),
    ),
    cells,
  );
  if (row === state.row) button.setAttribute("aria-current", true);
  return line;
}

function showTable() {
  const focused = $("#list tbody").contains(document.activeElement);
  const first = state.page * PAGE_ROWS;
  const shown = state.rows.slice(first, first + PAGE_ROWS);
  $("#list tbody").replaceChildren(...shown.map(tableRow));
  $("#page").textContent = shown.length
    ? `${counted(first + 1)}–${counted(first + shown.length)}`
    : "No curve matches.";
  enable("#earlier", first > 0);
  enable("#later", first + PAGE_ROWS < state.rows.length);
  // The table is one stop for the Tab key, and the arrows move within it.
  const current = $("#list [aria-current]");
  current?.setAttribute("tabindex", 0);
  if (focused) current?.focus();
}

function showPictures(curve) {
  const unit = words.units[state.row];
  const profile = curve.profiles[$("#quantity").selectedIndex];
  $("#fit").hidden = !curve.points.length;
  $("#profile").hidden = !profile?.y.some(Number.isFinite);
  const [fit, likelihood] = [$("#fit .chart"), $("#profile .chart")];
  if (!$("#fit").hidden)
    fit.replaceChildren(fitChart(curve, fit.clientWidth, sharedRange(), withUnit(data.doseName, unit)));
  if ($("#profile").hidden) return;
  const title = withUnit(profile.name, profile.isEC50 && unit);
  likelihood.replaceChildren(profileChart(profile, curve, likelihood.clientWidth, title));
}

function showDetail() {
  const { row } = state;
  $("#detail").hidden = row === undefined;
  if (row === undefined) return;
  const curve = curveOf(row);
  $("#name").textContent = /^\d+$/.test(words.names[row]) ? `Curve ${words.names[row]}` : words.names[row];
  $("#findings").replaceChildren(...unbroken(words.findings[row].join(" ")));
  $("#cautions").replaceChildren(...words.cautions[row].map((caution) => html("li", {}, caution)));
  $("#statistics").textContent = words.statistics[row];
  $("#estimates").hidden = !curve.estimates.length || !words.statistics[row];
  $("#estimates tbody").replaceChildren(
    ...curve.estimates.map(([name, meaning, estimate, interval, note]) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, html("b", {}, name), " ", html("small", {}, meaning)),
        html("td", {}, estimate),
        curve.profiles.length && html("td", {}, unbroken(interval), html("small", {}, note)),
      ),
    ),
  );
  enable("#previous", row !== state.rows[0]);
  enable("#next", row !== state.rows.at(-1));
  showPictures(curve);
}

function select(row) {
  state.row = row;
  state.page = Math.max(Math.floor(state.rows.indexOf(row) / PAGE_ROWS), 0);
  showTable();
  showDetail();
}

const selectAt = (position) => select(state.rows[clamp(position, 0, state.rows.length - 1)]);
const move = (distance) => selectAt(state.rows.indexOf(state.row) + distance);

function turnPage(distance) {
  const first = (state.page + distance) * PAGE_ROWS;
  if (first >= 0 && first < state.rows.length) selectAt(first);
}

function showOverview() {
  const oneUnit = words.units.every((unit) => unit === words.units[0]);
  const measured = (_, row) => potencies.labels[potencies.member[row]] === "measured";
  const wanted = [
    potencies && oneUnit && ["Measured EC50s", data.columns[0].keys.filter(measured), true, data.columns[0].heading],
    ["Fitted response at each curve's top dose", data.columns.at(-1).keys, data.logResponse, data.responseName],
  ].filter((own) => own && own[1].filter(Number.isFinite).length >= FEWEST_FOR_HISTOGRAM);
  const cards = wanted.map(([heading]) => html("div", { class: "card" }, html("h3", {}, heading), html("div")));
  $("#histograms").replaceChildren(...cards);
  wanted.forEach(([, values, log, title], i) => {
    cards[i].lastChild.append(histogram(values, cards[i].lastChild.clientWidth, log, title));
  });
}

for (const column of columns) {
  const button = html("button", { type: "button", title: "Sort" }, column.heading);
  button.onclick = () => sortBy(column);
  column.cell = html("th", { scope: "col", class: column.kind ?? "" }, button);
}
const [nameCell, ...otherCells] = columns.map(({ cell }) => cell);
$("#list thead tr").append(
  nameCell,
  html("th", { "aria-label": "Picture" }),
  html("th", { "aria-label": "Cautions" }),
  ...otherCells,
);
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
$("#search").oninput = filter;
$("#clear").onclick = () => {
  $("#search").value = "";
  for (const own of state.chosen) own.clear();
  filter();
};
$("#list tbody").onclick = ({ target }) => {
  select(Number(target.closest("tr").dataset.row));
  // On a narrow screen the curve is below the table, out of sight.
  if ($("#back").offsetParent) {
    $("#detail").focus({ preventScroll: true });
    $("#detail").scrollIntoView();
  } else $("#list [aria-current]").focus();
};
$("#list tbody").onkeydown = (event) => {
  const distance = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -PAGE_ROWS,
    PageDown: PAGE_ROWS,
    Home: -Infinity,
    End: Infinity,
  }[event.key];
  if (!distance) return;
  event.preventDefault();
  move(distance);
};
$("#back").onclick = () => $("#list [aria-current]").focus();
$("#previous").onclick = () => move(-1);
$("#next").onclick = () => move(1);
$("#earlier").onclick = () => turnPage(-1);
$("#later").onclick = () => turnPage(1);
$("#shared").onchange = () => select(state.row);
$("#quantity").onchange = showDetail;

$("#trouble").hidden = true;
$(".panes").hidden = false;
showOverview();
filter();

let drawnWidth = document.body.clientWidth;
window.onresize = () => {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  showOverview();
  showDetail();
};
