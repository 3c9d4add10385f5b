// The days shown, for the account and for one symbol: in the charts, and as tables.
const MOST_BARS_DRAWN = 1600, MOST_DAYS_LISTED = 62;
const NO_EXIT = 0, STOP = 1;
const chooser = document.getElementById("symbol"); // Only a basket has one.
const chosen = () => tape.symbols[chooser?.selectedIndex ?? 0];

const named = (day) => `${new Date(day * DAY_MS).toUTCString().slice(0, 3)} ${dateOf(day)}`;
const position = (steps, symbol) => (steps ? `${steps > 0 ? "Long" : "Short"}\u00a0${inLots(steps, symbol)}` : "Flat");
const money = (value) => element("span", written(value, 2, "exceptZero"), { className: value <= -0.005 ? "loss" : "" });

function element(tag, content, properties) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

function goTo(id) {
  document.getElementById(id).focus({ preventScroll: true });
  document.getElementById(id).scrollIntoView();
}
function linkTo(text, show, id) {
  return element("button", text, { type: "button", className: "link", onclick: () => (show(), goTo(id)) });
}
const dayLink = (day, id = "reader") => linkTo(named(day), () => timeline.show(day, day), id);

function table(heads, rows) {
  return element("div", element("table", [
    element("thead", element("tr", heads.map(([head, unit = ""]) => element("th", [head, element("small", unit)])))),
    element("tbody", rows.map(([head, ...cells]) => element("tr", [element("th", head), ...cells.map((cell) => element("td", cell))]))),
  ], { className: "grid" }), { className: "scroll" });
}

// The rows of a symbol's days or bars that lie in those days.
function between({ day }, first, last) {
  const [start, end] = [first, last + 1].map((wanted) => day.findLastIndex((other) => other < wanted) + 1);
  return Array.from({ length: end - start }, (_, i) => start + i);
}

function totalsOf({ days }, first, last) {
  const rows = between(days, first, last), most = (side) => Math.max(0, ...rows.map((i) => days[side][i]));
  const profit = rows.length && gained(days.profit, rows[0], rows.at(-1));
  return { days: rows.map((i) => days.day[i]), profit, orders: rows.reduce((sum, i) => sum + days.orders[i], 0), long: most("long"), short: most("short") };
}

function accountTotals(first, last) {
  const each = tape.symbols.map((symbol) => totalsOf(symbol, first, last)), sum = (name) => each.reduce((total, one) => total + one[name], 0);
  return { days: between(tape.account, first, last).map((i) => tape.account.day[i]), profit: sum("profit"), orders: sum("orders") };
}

const carried = (bars, i) => (i < 0 || bars.exit[i] !== NO_EXIT ? 0 : bars.steps[i]);
const bought = (bars, i) => bars.steps[i] - carried(bars, i - 1);

function byBar(symbol, day) {
  const { bars } = symbol, price = (bid) => written(bid, decimals(symbol.point));
  const order = (steps) => `${steps > 0 ? "Buy" : "Sell"}\u00a0${inLots(steps, symbol)}`;
  const ordersOf = (i) => {
    const sent = bought(bars, i) ? [order(bought(bars, i)) + (bars.stopped[i] && !bars.steps[i] ? " (stop)" : "")] : [];
    if (bars.exit[i] === NO_EXIT) return sent.join();
    const why = bars.exit[i] === STOP ? "stop" : "last bar";
    return [...sent, `${order(-bars.steps[i])} at ${price(bars.bid[i] + bars.exit_move[i])} (${why})`].join(", then ");
  };
  return table(
    [["Bar", "NY + 7 h"], ["Bid", "at open"], ["Order", "lots"], ["Position", "lots"], ...(bars.profit ? [["Profit", tape.currency]] : [])],
    between(bars, day, day).map((i) => [
      stampOf(1000 * bars.time[i]).slice(11), price(bars.bid[i]), ordersOf(i), position(bars.steps[i], symbol),
      ...(bars.profit ? [money(gained(bars.profit, i))] : []),
    ]),
  );
}

const TOTALS = [["Orders"], ["Long", "most lots"], ["Short", "most lots"], ["Profit", tape.currency]];
function cellsOf(symbol, first, last) {
  const { orders, long, short, profit } = totalsOf(symbol, first, last);
  return [written(orders, 0), ...[long, short].map((steps) => (steps ? inLots(steps, symbol) : "–")), money(profit)];
}

// `tables` gives those that follow the sentence, for a range that is short enough to list.
function read(id, prefix, { days, profit, orders }, remark, tables) {
  const [first, last] = timeline.shown;
  document.getElementById(id).replaceChildren(
    element("h3", prefix + (first === last ? named(first) : `${dateOf(first)} to ${dateOf(last)}`)),
    element("p", !days.length ? "The test has no bars here." : [
      element("b", [money(profit), ` ${tape.currency}`]),
      ` after costs${first < timeline.test[0] ? " in the test" : ""}, with ${written(orders, 0)} order${orders === 1 ? "" : "s"}. ${remark}`,
      first === last ? linkTo("Its month", () => timeline.showMonth(first), id) : "",
    ]),
    ...(days.length && last - first < MOST_DAYS_LISTED ? tables() : []),
  );
}

function readSymbol(id, prefix) {
  const [first, last] = timeline.shown, symbol = chosen(), totals = totalsOf(symbol, first, last);
  const sides = [totals.long, -totals.short].filter(Boolean).map((steps) => position(steps, symbol).toLowerCase());
  read(id, prefix, totals, sides.length ? `At most ${sides.join(" and ")} lots. ` : "Flat throughout. ", () => {
    if (first === last) return symbol.bars.time ? [byBar(symbol, first)] : [];
    return [table([["Day"], ...TOTALS], totals.days.map((day) => [dayLink(day, id), ...cellsOf(symbol, day, day)]))];
  });
}

function readAccount() {
  const [first, last] = timeline.shown, totals = accountTotals(first, last);
  const ofDay = (day, { orders, profit } = accountTotals(day, day)) => [dayLink(day), written(orders, 0), money(profit)];
  const ofSymbol = (symbol, index) => [linkTo(symbol.name, () => choose(index), "symbol-reader"), ...cellsOf(symbol, first, last)];
  read("reader", "", totals, "", () => [element("div", [
    ...(first < last ? [table([["Day"], TOTALS[0], TOTALS.at(-1)], totals.days.map((day) => ofDay(day)))] : []),
    table([["Symbol"], ...TOTALS], tape.symbols.map(ofSymbol)),
  ], { className: first < last ? "pair" : "" })]);
}

// Every symbol's bars, as [symbol's index, row], gathered by the time at which they open.
function byTime() {
  const next = tape.symbols.map(() => 0), times = [];
  for (;;) {
    const time = Math.min(...tape.symbols.map(({ bars }, n) => bars.time[next[n]] ?? Infinity));
    if (time === Infinity) return times;
    times.push(tape.symbols.flatMap(({ bars }, n) => (bars.time[next[n]] === time ? [[n, next[n]++]] : [])));
  }
}

// The account's profit at each of those times, shaped like a symbol.
function accountOf(times) {
  const bars = { time: [], day: [], profit: [], fall: [] };
  let profit = 0, peak = 0;
  for (const now of times) {
    for (const [n, i] of now) profit += gained(tape.symbols[n].bars.profit, i);
    const [n, i] = now[0], { time, day } = tape.symbols[n].bars;
    bars.time.push(time[i]), bars.day.push(day[i]), bars.profit.push(profit), bars.fall.push(profit - (peak = Math.max(peak, profit)));
  }
  return { bars, bar_seconds: Math.min(...tape.symbols.map((symbol) => symbol.bar_seconds)) };
}

// A trace's points bar by bar, by its `meta`, or null where there are too many or the tape has none.
function barLine(name, account) {
  const source = name === "profit" || name === "drawdown" ? account : chosen();
  if (!name || !source?.bars.time) return null;
  const { bars, bar_seconds, lot_step } = source, rows = between(bars, ...timeline.shown);
  const points = (rows, y, seconds = 0) => ({ x: rows.map((i) => stampOf(1000 * (bars.time[i] + seconds))), y: rows.map(y) });
  const percent = (values) => (values ? points(rows, (i) => (100 * values[i]) / tape.deposit, bar_seconds) : null);
  const held = (side) => {
    const { x, y } = points(rows, (i) => side * Math.max(side * bars.steps[i], 0) * lot_step);
    const end = points(rows.slice(-1), () => y.at(-1), bar_seconds);
    return { x: [...x, ...end.x], y: [...y, ...end.y], line: { shape: "hv" } };
  };
  const deals = (side) => {
    const marked = rows.length > MOST_BARS_DRAWN / 5 ? [] : rows.filter((i) => side * bought(bars, i) > 0); // More would hide the price.
    return { ...points(marked, (i) => bars.bid[i]), text: marked.map((i) => `${inLots(bought(bars, i), source)} lots`) };
  };
  return rows.length > MOST_BARS_DRAWN ? null : {
    profit: () => percent(bars.profit), own_profit: () => percent(bars.profit), drawdown: () => percent(bars.fall),
    bid: () => points(rows, (i) => bars.bid[i]), long: () => held(1), short: () => held(-1), buy: () => deals(1), sell: () => deals(-1),
  }[name]();
}

function choose(index) {
  if (chooser) chooser.selectedIndex = index;
  const { days, lot_step } = chosen(), x = Array.from(days.day, dateOf);
  const daily = { own_profit: [days.profit, 100 / tape.deposit], bid: [days.bid, 1], long: [days.long, lot_step], short: [days.short, -lot_step] };
  for (const trace of timeline.elements.flatMap(({ chart }) => chart.traces).filter(({ meta }) => meta in daily)) {
    const [values, unit] = daily[trace.meta];
    Object.assign(trace, { x, y: Array.from(values, (value) => value * unit) });
  }
  timeline.show(...timeline.shown);
}

const timesReady = tapeReady.then(() => {
  const times = tape.symbols[0].bars.profit && byTime(), account = times && accountOf(times);
  timeline.finer = (name) => barLine(name, account);
  document.addEventListener("range", () => {
    if (chooser) readAccount(), readSymbol("symbol-reader", `${chosen().name}, `);
    else readSymbol("reader", "");
  });
  chooser?.addEventListener("change", () => choose(chooser.selectedIndex));
  for (const link of document.querySelectorAll("#symbols .link")) link.onclick = () => (choose(Number(link.value)), goTo("one-symbol"));
  choose(0);
  return times;
});
