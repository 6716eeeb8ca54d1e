// Reads one curve out of what block.py and listing.py wrote.

const { words } = data;

const callColumns = data.columns.filter((column) => column.call);
const headingOf = (row) => (/^\d+$/.test(words.names[row]) ? `Curve ${words.names[row]}` : words.names[row]);

const homes = [];
for (const block of data.blocks) block.rows.forEach((row, index) => (homes[row] = [block, index]));

const pair = (array, index) => [array[2 * index], array[2 * index + 1]];

function lineOf({ length, levels, range, steps }, index) {
  const [low, high] = pair(range, index);
  let height = 0;
  return Array.from(steps.subarray(index * length, (index + 1) * length), (step) => {
    height += step;
    return height < 0 ? NaN : low + ((high - low) * height) / levels;
  });
}

// Lines and interval ends are places on their axes, so on a log axis they are logarithms. Points and calls are not.
function curveOf(row) {
  const [block, index] = homes[row];
  const { starts, x, y, kind } = block.points;
  const points = [];
  for (let i = starts[index]; i < starts[index + 1]; i++) {
    const limit = { 3: "<", 4: ">" }[kind[i]] ?? "";
    points.push({ x: x[i], y: y[i], outlier: kind[i] === 1, leftOut: kind[i] === 2, limit });
  }
  return {
    points,
    calls: callColumns.map(({ call: { label, response, qualifiers, numbers } }) => {
      const [value, lower, upper] = numbers.subarray(3 * row, 3 * row + 3);
      return { label, response, qualifier: qualifiers[row], value, lower, upper };
    }),
    logDose: Boolean(block.logDose[index]),
    doses: pair(block.doses, index),
    line: lineOf(block.line, index),
    atZero: block.atZero[index],
    band: block.band && [lineOf(block.band.lower, index), lineOf(block.band.upper, index)],
    estimates: block.estimates.map(([name, meaning, ...cells]) => [name, meaning, ...cells.map((own) => own[index])]),
    profiles: block.profiles.map((own) => ({
      ...own,
      x: lineOf(own.x, index),
      y: lineOf(own.y, index),
      ends: pair(own.ends, index),
      kinds: own.kinds[index],
    })),
  };
}
