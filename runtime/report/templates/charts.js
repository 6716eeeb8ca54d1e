// Draws SVG at the size at which it is shown. Text only ever enters as a text node.

const MARGIN = { left: 54, right: 14, top: 8, bottom: 40 };
const CHART_HEIGHT = 250;
const PROFILE_TOP = 2.4; // in cutoffs
const MOST_DOTS = 500; // beyond it, points are one path and have no tooltips

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const path = (kind, d) => svg("path", { class: kind, d });
const text = (kind, x, y, content) => svg("text", { class: kind, x, y }, content);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function padded([low, high], share) {
  if (low > high) return [0, 1];
  const room = high - low > 1e-12 * Math.abs(high) ? share * (high - low) : Math.abs(high) / 2 || 1;
  return [low - room, high + room];
}

function short(value, digits = 12) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const plain = size === 0 || (size >= 1e-3 && size < 1e5);
  return (plain ? String(rounded) : rounded.toExponential().replace("e+", "e")).replaceAll("-", "−");
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= 0.9 * rough);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

// At most about `count` pairs of a place and its label.
function ticks([low, high], log, count) {
  const even = (from, to) => multiples(roundStep((to - from) / count), from, to);
  if (!log) return even(low, high).map((value) => [value, short(value)]);
  const powers = multiples(Math.ceil((high - low) / count), low - 1, high).map((power) => 10 ** power);
  const finer = high - low < Math.min(count / 2.5, 2.5) ? powers.flatMap((p) => [p, 2 * p, 5 * p]) : powers;
  return (high - low < 0.9 ? even(10 ** low, 10 ** high) : finer)
    .map((value) => [Math.log10(value), short(value)])
    .filter(([place]) => place >= low && place <= high);
}

const scale =
  ([low, high], from, to) =>
  (place) =>
    clamp(from + ((place - low) / (high - low)) * (to - from), -1e4, 1e4);

function polyline(xs, ys) {
  const known = (i) => Number.isFinite(xs[i] + ys[i]);
  return xs.map((x, i) => (known(i) ? `${known(i - 1) ? "L" : "M"}${x.toFixed(1)} ${ys[i].toFixed(1)}` : "")).join("");
}

// Axes. Each is {range, log, title}. `x.zero` keeps a place for dose 0, left of a break.
function frame(room, height, label, x, y) {
  const width = Math.max(room, 200);
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const start = left + (x.zero ? 34 : 0);
  const [toX, toY] = [scale(x.range, start, right), scale(y.range, bottom, top)];
  const across = ticks(x.range, x.log, Math.max((right - start) / 48, 2)).map(([place, name]) => [toX(place), name]);
  const up = (y.ticks ?? ticks(y.range, y.log, (bottom - top) / 32)).map(([place, name]) => [toY(place), name]);
  const zero = left + 10;
  if (x.zero) across.push([zero, "0"]);
  const base = x.zero ? `M${left} ${bottom}h20m-2 4l4 -8m4 0l-4 8m2 -4H${right}` : `M${left} ${bottom}H${right}`;
  const inside = svg("svg", { width: right + 6, height: bottom });
  const root = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    path("grid", up.map(([at]) => `M${left} ${at}H${right}`).join("")),
    path("axis", base + across.map(([at]) => `M${at} ${bottom}v4`).join("")),
    across.map(([at, name]) => text("", at, bottom + 16, name)),
    up.map(([at, name]) => text("end", left - 5, at + 4, name)),
    text("title", (left + right) / 2, height - 5, x.title),
    svg("text", { class: "title", transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, y.title),
    inside,
  );
  return { root, inside, toX, toY, zero, left, start, right, top, bottom };
}

// An interval at a height: a dot for a closed end, an arrow for an open one, and a square for the user's bound.
function intervalMarks({ ends, kinds }, { toX, start, right }, height, labelled) {
  if (kinds.includes("unresolved")) return [];
  const places = ends.map((end) => clamp(toX(end), start, right));
  const marks = places.flatMap((at, side) => {
    const [kind, outward] = [kinds[side], side ? 1 : -1];
    if (kind === "crossing") return at === toX(ends[side]) && svg("circle", { class: kind, cx: at, cy: height, r: 4 });
    const shape =
      kind === "open" ? `M${at + 5 * outward} ${height}l${-11 * outward} -6v12z` : `M${at - 4} ${height - 4}h8v8h-8z`;
    return [path(kind, shape), labelled && text(`${kind} ${side ? "end" : "start"}`, at, height - 10, kind)];
  });
  return [path("interval", `M${places[0]} ${height}H${places[1]}`), ...marks];
}

const alongResponse = (value) => (data.logResponse ? Math.log10(value) : value);

function layoutOf(curve, shared) {
  const along = (dose) => (curve.logDose ? Math.log10(dose) : dose);
  const [low, high] = curve.doses.map(along);
  const seen = extent(curve.points.map((point) => alongResponse(point.y)));
  const [floor, ceiling] = padded(seen, 0.35);
  const drawn = [curve.line, ...(curve.band ?? [])].flat().map((value) => clamp(value, floor, ceiling));
  return {
    along,
    spread: (line) => line.map((_, i) => low + ((high - low) * i) / (line.length - 1)),
    xRange: padded(extent(curve.points.map((point) => along(point.x))), 0.04),
    yRange: padded(extent([...seen, ...drawn, ...(shared ?? [])]), 0.07),
    zero: curve.logDose && curve.points.some((point) => point.x === 0),
  };
}

const specks = (places, r) =>
  svg("path", {
    d: places.map(([x, y]) => (Number.isFinite(x + y) ? `M${x.toFixed(1)} ${y.toFixed(1)}h0` : "")).join(""),
    style: `stroke: var(--quiet); stroke-width: ${2 * r}; stroke-linecap: round`,
  });

function thumbnail(curve, shared) {
  const [width, height] = [72, 26];
  const { along, spread, xRange, yRange, zero } = layoutOf(curve, shared);
  const [toX, toY] = [scale(xRange, zero ? 7 : 0, width), scale(yRange, height, 0)];
  const some = curve.points.filter((_, i) => i % Math.ceil(curve.points.length / MOST_DOTS) === 0);
  return svg(
    "svg",
    { width, height, "aria-hidden": true, style: `min-width: ${width}px` },
    specks(
      some.map(({ x, y }) => [zero && x === 0 ? 2 : toX(along(x)), toY(alongResponse(y))]),
      1.1,
    ),
    path("line", polyline(spread(curve.line).map(toX), curve.line.map(toY))),
  );
}

function fitChart(curve, width, shared, doseTitle) {
  const { along, spread, xRange, yRange, zero } = layoutOf(curve, shared);
  const potency = curve.profiles.find(
    (own) => own.isEC50 && own.log === curve.logDose && own.kinds.includes("crossing"),
  );
  if (potency) yRange[0] -= 0.08 * (yRange[1] - yRange[0]);
  const axes = frame(
    width,
    CHART_HEIGHT,
    `${data.responseName} against ${doseTitle}: ${curve.points.length} points and the fitted curve`,
    { range: xRange, log: curve.logDose, zero, title: doseTitle },
    { range: yRange, log: data.logResponse, title: data.responseName },
  );
  const { toX, toY, inside } = axes;
  const trace = (line) => [spread(line).map(toX), line.map(toY)];
  if (curve.band?.flat().every(Number.isFinite)) {
    const [[xs, lower], [, upper]] = curve.band.map(trace);
    inside.append(path("shade", polyline([...xs, ...[...xs].reverse()], [...lower, ...upper.reverse()])));
  }
  const place = ({ x, y }) => [zero && x === 0 ? axes.zero : toX(along(x)), toY(alongResponse(y))];
  const visible = curve.points.filter((point) => !data.logResponse || point.y > 0);
  const many = visible.length > MOST_DOTS;
  if (many) inside.append(specks(visible.map(place), 1));
  const [xs, ys] = trace(curve.line);
  inside.append(path("line", polyline(xs, ys)));
  if (zero) inside.append(path("line dotted", polyline([axes.zero, xs[0]], [toY(curve.atZero), ys[0]])));
  for (const point of visible.filter((own) => !many || own.outlier)) {
    const [cx, cy] = place(point);
    const tip = svg("title", {}, `${short(point.x, 6)}: ${short(point.y, 6)}`);
    inside.append(svg("circle", { class: point.leftOut ? "left-out" : "point", cx, cy, r: 3 }, tip));
    if (point.outlier) inside.append(svg("circle", { class: "ring", cx, cy, r: 7 }));
  }
  if (potency && potency.ends[0] < xRange[1] && potency.ends[1] > xRange[0]) {
    const height = axes.bottom - 9;
    const [from, to] = potency.ends.map((end) => clamp(toX(end), axes.start, axes.right));
    const beside = from - axes.start > 45 ? ["end", from - 8] : axes.right - to > 45 ? ["start", to + 8] : null;
    const label = beside ? text(...beside, height + 4, "EC50") : text("", (from + to) / 2, height - 6, "EC50");
    fill(axes.root, {}, [intervalMarks(potency, axes, height, false), label]);
  }
  return axes.root;
}

function profileChart(profile, curve, width, title) {
  const axes = frame(
    width,
    CHART_HEIGHT,
    `Profile of ${profile.name}. Its lower end is ${profile.kinds[0]} and its upper end is ${profile.kinds[1]}.`,
    { range: padded(extent(profile.x), 0), log: profile.log, title },
    {
      range: [-0.06, PROFILE_TOP],
      ticks: [
        [0, "best"],
        [1, "cutoff"],
      ],
      title: "worse fit →",
    },
  );
  const { toX, toY, left, right, top, bottom } = axes;
  const xs = profile.x.map(toX);
  // Shaded stretch by stretch, since the values under the cutoff need not be in one piece.
  const under = profile.y.map((height) => height <= 1.01);
  const shade = xs.map((x, i) => (under[i] && under[i + 1] ? `M${x} ${top}H${xs[i + 1]}V${bottom}H${x}z` : ""));
  axes.inside.append(
    path("shade", shade.join("")),
    path("axis dotted", `M${left} ${toY(1)}H${right}`),
    path("line", polyline(xs, profile.y.map(toY))),
  );
  fill(axes.root, {}, [intervalMarks(profile, axes, toY(1), true)]);
  if (profile.isEC50 && profile.log && curve.logDose) {
    const at = toX(Math.log10(curve.doses[1]));
    const [side, offset] = at > (left + right) / 2 ? ["end", -4] : ["start", 4];
    const mark = [path("axis dotted", `M${at} ${top}V${bottom}`), text(side, at + offset, top + 10, "top dose")];
    if (at > left && at < right) axes.root.append(...mark);
  }
  return axes.root;
}

// The outermost bars also count the few values beyond them.
function histogram(values, width, log, title) {
  const places = Float64Array.from(values, (value) => (log ? Math.log10(value) : value))
    .filter(Number.isFinite)
    .sort();
  const trimmed = Math.floor(places.length / 500);
  const range = padded([places[trimmed], places[places.length - 1 - trimmed]], 0.02);
  const counts = Array(clamp(Math.ceil(2 * Math.sqrt(places.length)), 10, 50)).fill(0);
  const toBar = scale(range, 0, counts.length);
  for (const place of places) counts[clamp(Math.floor(toBar(place)), 0, counts.length - 1)]++;
  const heights = [0, 1.05 * Math.max(...counts)];
  const whole = ticks(heights, false, 3).filter(([count]) => Number.isInteger(count));
  const axes = frame(
    width,
    135,
    `Histogram of ${title}`,
    { range, log, title },
    { range: heights, ticks: whole, title: "curves" },
  );
  const step = (axes.right - axes.left) / counts.length;
  const bars = counts.map(
    (count, i) => `M${axes.left + i * step} ${axes.bottom}V${axes.toY(count)}h${step - 1}V${axes.bottom}z`,
  );
  axes.inside.append(path("column", bars.join("")));
  return axes.root;
}
