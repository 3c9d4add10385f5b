// The test as report/tape.py stored it, and how its numbers are written.
const tape = stored(document.getElementById("tape"));

async function unpacked({ count, unit, running, data }) {
  const packed = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
  const planes = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const values = new Float64Array(count);
  for (let start = planes.length - count; start >= 0; start -= count) for (let i = 0; i < count; i++) values[i] = 256 * values[i] + planes[start + i];
  for (let i = 0, units = 0; i < count; i++) {
    units = (running ? units : 0) + (values[i] % 2 ? -(values[i] + 1) / 2 : values[i] / 2);
    values[i] = unit * units;
  }
  return values;
}

// Each column becomes its numbers.
const tapeReady = Promise.all(
  [tape.account, ...tape.outcomes.map(({ days }) => days), ...tape.symbols.flatMap(({ days, bars }) => [days, bars])]
    .flatMap((table) => Object.keys(table).map(async (name) => (table[name] = await unpacked(table[name])))),
);

// What a running sum gained from one row to another.
const gained = (sums, first, last = first) => sums[last] - (sums[first - 1] ?? 0);

function written(value, digits, signDisplay = "negative") {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay });
}
const decimals = (step) => (step.toFixed(10).replace(/0+$/, "").split(".")[1]).length;
const inLots = (steps, { lot_step }) => written(Math.abs(steps) * lot_step, decimals(lot_step));
