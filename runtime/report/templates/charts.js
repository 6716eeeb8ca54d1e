// The charts, each drawn as SVG at the size at which it is shown.

const PLOT_HEIGHT = 200;
const CALL_ROW = 24; // under the plot, for each quoted dose
const PROFILE_TOP = 2.4; // in cutoffs
const MOST_DOTS = 500; // beyond it, points are one path and have no tooltips

// An interval at a height: a dot for a closed end, an arrow for an open one, and a square for the user's bound.
function intervalMarks({ ends, kinds }, { toX, start, right }, height, labelled) {
  if (kinds.includes("unresolved")) return [];
  const places = ends.map((end) => clamp(toX(end), start, right));
  const marks = places.flatMap((at, side) => {
    const [kind, outward] = [kinds[side], side ? 1 : -1];
    if (kind === "crossing") return at === toX(ends[side]) && svg("circle", { class: kind, cx: at, cy: height, r: 4 });
    const shape =
      kind === "open" ? `M${at + 5 * outward} ${height}l${-11 * outward} -6v12z` : `M${at - 4} ${height - 4}h8v8h-8z`;
    // One label goes above and one below, and each leans into the frame, so that no two can meet.
    const anchor = at > (start + right) / 2 ? "end" : "start";
    return [path(kind, shape), labelled && text(`${kind} ${anchor}`, at, height + (side ? -10 : 18), kind)];
  });
  return [path("interval", `M${places[0]} ${height}H${places[1]}`), ...marks];
}

const alongResponse = (value) => (data.logResponse ? Math.log10(value) : value);

// On the shared scale nothing depends on the curve.
function layoutOf(curve, shared) {
  const along = (dose) => (curve.logDose ? Math.log10(dose) : dose);
  const [low, high] = curve.doses.map(along);
  const seen = extent(curve.points.map((point) => alongResponse(point.y)));
  const [floor, ceiling] = padded(seen, 0.35);
  const drawn = [curve.line, ...(curve.band ?? [])].flat().map((value) => clamp(value, floor, ceiling));
  const doses = (curve.logDose && shared?.logDose) || extent(curve.points.map((point) => along(point.x)));
  return {
    along,
    spread: (line) => line.map((_, i) => low + ((high - low) * i) / (line.length - 1)),
    xRange: padded(doses, 0.04),
    yRange: padded(shared?.response ?? extent([...seen, ...drawn]), 0.07),
    zero: curve.logDose && (shared?.logDose ? data.anyZero : curve.points.some((point) => point.x === 0)),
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
    { width, height, "aria-hidden": true },
    specks(
      some.map(({ x, y }) => [zero && x === 0 ? 2 : toX(along(x)), clamp(toY(alongResponse(y)), 1, height - 1)]),
      1.1,
    ),
    path("line", polyline(spread(curve.line).map(toX), curve.line.map(toY))),
  );
}

// A quoted dose as a labelled bar in a row of its own. That for a response is also led to from the curve.
function callMarks({ label, response, qualifier, value, lower, upper }, row, axes, along) {
  const { toX, toY, left, start, right, top, floor } = axes;
  const level = response === null ? NaN : toY(alongResponse(response));
  const guide = level >= top && level <= floor && path("axis dotted response", `M${left} ${level}H${right}`);
  if (Number.isNaN(value)) return [guide];
  const height = floor + (row + 1) * CALL_ROW - 8;
  const ends = [qualifier === "<" ? -Infinity : along(lower), qualifier === ">" ? Infinity : along(upper)];
  if (ends.some(Number.isNaN)) ends.fill(along(value));
  const kinds = [qualifier === "<" ? "open" : "crossing", qualifier === ">" ? "open" : "crossing"];
  const [from, to] = ends.map((end) => clamp(toX(end), start, right));
  const room = widthOf(label) + 12;
  const beside = from - left > room ? ["end", from - 10] : right - to > room ? ["start", to + 10] : null;
  const at = toX(along(value));
  return [
    guide,
    qualifier === "=" && path("axis", `M${at} ${height - 6}v12`),
    qualifier === "=" && guide && path("axis dotted", `M${at} ${level}V${floor}`),
    intervalMarks({ ends, kinds }, axes, height, false),
    beside ? text(...beside, height + 4, label) : text("", (left + right) / 2, height - 6, label),
  ];
}

function fitChart(curve, width, shared, doseTitle) {
  const { along, spread, xRange, yRange, zero } = layoutOf(curve, shared);
  const axes = frame(
    width,
    PLOT_HEIGHT,
    `${data.responseName} against ${doseTitle}: ${curve.points.length} points and the fitted curve`,
    { range: xRange, log: curve.logDose, zero, title: doseTitle },
    { range: yRange, log: data.logResponse, title: data.responseName, below: CALL_ROW * curve.calls.length },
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
  const offScale = (point) => place(point)[1] < axes.top || place(point)[1] > axes.floor;
  if (many) inside.append(specks(visible.map(place), 1));
  const [xs, ys] = trace(curve.line);
  inside.append(path("line", polyline(xs, ys)));
  if (zero && curve.points.some((point) => point.x === 0))
    inside.append(path("line dotted", polyline([axes.zero, xs[0]], [toY(curve.atZero), ys[0]])));
  for (const point of visible.filter((own) => !many || own.outlier || offScale(own))) {
    const [cx, cy] = place(point);
    const tip = svg("title", {}, `${short(point.x, 6)}: ${point.limit}${short(point.y, 6)}`);
    if (offScale(point)) {
      const [edge, inward] = cy < axes.top ? [axes.top - 4, 1] : [axes.floor, -1];
      inside.append(svg("path", { class: "off-scale", d: `M${cx} ${edge}l-4 ${8 * inward}h8z` }, tip));
    } else if (point.limit) {
      const towards = point.limit === "<" ? 1 : -1;
      inside.append(svg("path", { class: "limit", d: `M${cx - 4} ${cy}h8l-4 ${7 * towards}z` }, tip));
    } else inside.append(svg("circle", { class: point.leftOut ? "left-out" : "point", cx, cy, r: 3 }, tip));
    if (point.outlier) inside.append(svg("circle", { class: "ring", cx, cy, r: 7 }));
  }
  const marks = curve.calls.map((call, row) => svg("g", { class: "call" }, callMarks(call, row, axes, along)));
  return fill(axes.root, {}, marks);
}

function profileChart(profile, curve, width, title) {
  const axes = frame(
    width,
    PLOT_HEIGHT + CALL_ROW * curve.calls.length,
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
    90,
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
