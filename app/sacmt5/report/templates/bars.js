// The test bar by bar, as report/tape.py stored it: in the charts once they are zoomed, and as tables.
const MOST_BARS_DRAWN = 1600, MOST_DAYS_LISTED = 62;
const NO_EXIT = 0, STOP = 1;
const tape = stored(document.getElementById("tape"));

async function unpacked({ unit, running, data }) {
  const packed = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
  const planes = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const count = planes.length / 8, values = new Float64Array(count);
  for (let plane = 7; plane >= 0; plane--) for (let i = 0; i < count; i++) values[i] = 256 * values[i] + planes[plane * count + i];
  let sum = 0;
  return values.map((zigzag) => {
    const units = zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    return unit * (running ? (sum += units) : units);
  });
}

const barsReady = Promise.all(
  Object.entries(tape.columns).map(async ([name, column]) => [name, await unpacked(column)]),
).then(Object.fromEntries);

function written(value, digits, signDisplay = "negative") {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay });
}
const decimals = (step) => (step.toFixed(10).replace(/0+$/, "").split(".")[1]).length;
const inLots = (steps) => written(Math.abs(steps) * tape.lot_step, decimals(tape.lot_step));
const position = (steps) => (steps ? `${steps > 0 ? "Long" : "Short"}\u00a0${inLots(steps)}` : "Flat");
const named = (day) => `${new Date(day * DAY_MS).toUTCString().slice(0, 3)} ${dateOf(day)}`;

function element(tag, content, properties) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

function linkTo(text, show) {
  const onclick = () => {
    show();
    const reader = document.getElementById("reader");
    reader.focus({ preventScroll: true });
    reader.scrollIntoView();
  };
  return element("button", text, { type: "button", className: "link", onclick });
}
const dayLink = (day) => linkTo(named(day), () => timeline.show(day, day));

barsReady.then((bars) => {
  const reader = document.getElementById("reader");
  const between = (first, last) => {
    const [start, end] = [first, last + 1].map((day) => bars.day.findLastIndex((other) => other < day) + 1);
    return Array.from({ length: end - start }, (_, i) => start + i);
  };
  const carried = (i) => (i < 0 || bars.exit[i] !== NO_EXIT ? 0 : bars.steps[i]);
  const bought = (i) => bars.steps[i] - carried(i - 1);
  const profit = (rows) => bars.profit[rows.at(-1)] - (bars.profit[rows[0] - 1] ?? 0);
  const orders = (rows) => rows.reduce((sum, i) => sum + bars.orders[i], 0);
  const largest = (rows, side) => rows.reduce((most, i) => Math.max(most, side * bars.steps[i]), 0);
  const price = (bid) => written(bid, decimals(tape.point));
  const money = (value) => element("span", written(value, 2, "exceptZero"), { className: value <= -0.005 ? "loss" : "" });

  let peak = 0;
  const fall = bars.profit.map((value) => value - (peak = Math.max(peak, value)));
  const points = (rows, y, seconds = 0) => ({ x: rows.map((i) => stampOf(1000 * (bars.time[i] + seconds))), y: rows.map(y) });
  const held = (rows, side) => {
    const { x, y } = points(rows, (i) => side * Math.max(side * bars.steps[i], 0) * tape.lot_step);
    const end = points(rows.slice(-1), () => y.at(-1), tape.bar_seconds);
    return { x: [...x, ...end.x], y: [...y, ...end.y], line: { shape: "hv" } };
  };
  const deals = (rows, side) => {
    rows = rows.length > MOST_BARS_DRAWN / 5 ? [] : rows.filter((i) => side * bought(i) > 0); // More would hide the price.
    return { ...points(rows, (i) => bars.bid[i]), text: rows.map((i) => `${inLots(bought(i))} lots`) };
  };
  const lines = {
    profit: (rows) => points(rows, (i) => (100 * bars.profit[i]) / tape.deposit, tape.bar_seconds),
    drawdown: (rows) => points(rows, (i) => (100 * fall[i]) / tape.deposit, tape.bar_seconds),
    bid: (rows) => points(rows, (i) => bars.bid[i]),
    long: (rows) => held(rows, 1),
    short: (rows) => held(rows, -1),
    buy: (rows) => deals(rows, 1),
    sell: (rows) => deals(rows, -1),
  };
  timeline.finer = (name) => {
    const rows = name in lines && between(...timeline.shown);
    return rows && rows.length <= MOST_BARS_DRAWN ? lines[name](rows) : null;
  };

  const table = (heads, rows) => element("table", [
    element("thead", element("tr", heads.map(([head, unit = ""]) => element("th", [head, element("small", unit)])))),
    element("tbody", rows.map(([head, ...cells]) => element("tr", [element("th", head), ...cells.map((cell) => element("td", cell))]))),
  ], { className: "grid" });

  function ordersOf(i) {
    const order = (steps) => `${steps > 0 ? "Buy" : "Sell"}\u00a0${inLots(steps)}`;
    const sent = bought(i) ? [order(bought(i)) + (bars.stopped[i] && !bars.steps[i] ? " (stop)" : "")] : [];
    if (bars.exit[i] === NO_EXIT) return sent.join();
    const why = bars.exit[i] === STOP ? "stop" : "last bar";
    return [...sent, `${order(-bars.steps[i])} at ${price(bars.bid[i] + bars.exit_move[i])} (${why})`].join(", then ");
  }

  const byBar = (rows) => table(
    [["Bar", "NY + 7 h"], ["Bid", "at open"], ["Order", "lots"], ["Position", "lots"], ["Profit", tape.currency]],
    rows.map((i) => [stampOf(1000 * bars.time[i]).slice(11), price(bars.bid[i]), ordersOf(i), position(bars.steps[i]), money(profit([i]))]),
  );
  const byDay = (rows) => table(
    [["Day"], ["Orders"], ["Long", "most lots"], ["Short", "most lots"], ["Profit", tape.currency]],
    [...new Set(rows.map((i) => bars.day[i]))].map((day) => {
      const its = rows.filter((i) => bars.day[i] === day);
      return [dayLink(day), written(orders(its), 0), ...[1, -1].map((side) => (largest(its, side) ? inLots(largest(its, side)) : "–")), money(profit(its))];
    }),
  );

  function read() {
    const [first, last] = timeline.shown, rows = between(first, last), count = orders(rows);
    const parts = [element("h3", first === last ? named(first) : `${dateOf(first)} to ${dateOf(last)}`)];
    const sides = [1, -1].filter((side) => largest(rows, side)).map((side) => position(side * largest(rows, side)).toLowerCase());
    parts.push(element("p", !rows.length ? "The test has no bars here." : [
      element("b", [money(profit(rows)), ` ${tape.currency}`]),
      ` after costs${first < timeline.test[0] ? " in the test" : ""}, with ${written(count, 0)} order${count === 1 ? "" : "s"}. `,
      sides.length ? `At most ${sides.join(" and ")} lots. ` : "Flat throughout. ",
      first === last ? linkTo("Its month", () => timeline.showMonth(first)) : "",
    ]));
    if (rows.length && last - first < MOST_DAYS_LISTED) parts.push(element("div", (first === last ? byBar : byDay)(rows), { className: "scroll" }));
    reader.replaceChildren(...parts);
  }
  document.addEventListener("range", read);
  timeline.show(...timeline.shown);
});
