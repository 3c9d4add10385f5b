// The account's test at another size. For each day, `net` is the profit, `low` the lowest equity against
// the day's start, and `loss` the deepest fall as the daily limit sees it.

// The twin of market/trading.py for one symbol. The policy's band is rounded to the steps allowed at a bar.
function traderOf(symbol, allowedSteps) {
  const { bars, lot_step, point } = symbol, perPrice = bars.money_per_price_per_step;
  let steps = 0, stopPrice = 0, pausedUntil = 0, gapped = false;
  const show = (i, move) => (trader.shown = trader.booked + (steps * move - (Math.abs(steps) * bars.spread[i]) / 2) * perPrice[i]);
  const tradeTo = (i, wanted, move = 0) => {
    const traded = Math.abs(wanted - steps), lots = traded * lot_step;
    trader.booked += (steps * move - (traded * bars.spread[i]) / 2) * perPrice[i] - lots * (bars.commission[i] + bars.slippage[i] * lots);
    steps = wanted;
  };
  const isStopped = (i, move, seconds) => {
    const bid = bars.bid[i] + move, room = steps > 0 ? bid - stopPrice : stopPrice - bid - bars.spread[i];
    if (!steps || !stopPrice || room > point / 100) return false;
    pausedUntil = bars.time[i] + seconds + symbol.stop_pause_seconds;
    return true;
  };
  const target = (i) => {
    const allowed = allowedSteps(i), low = bars.band_low[i], high = low + bars.band_width[i];
    return bars.frozen[i] ? steps : Math.max(Math.round(low * allowed), Math.min(steps, Math.round(high * allowed)));
  };

  const trader = {
    booked: 0, shown: 0,
    openBar(i) {
      if ((gapped = isStopped(i, 0, 0))) tradeTo(i, 0);
      show(i, 0);
    },
    trade(i) {
      let wanted = gapped || bars.weekend[i] ? 0 : target(i);
      if (bars.too_wide[i] || bars.time[i] < pausedUntil) wanted = Math.max(Math.min(steps, 0), Math.min(wanted, Math.max(steps, 0)));
      if (wanted && wanted * steps <= 0) {
        const bid = Number(bars.bid[i].toPrecision(12)); // Python's very number, so that a half rounds the same way.
        const distance = Math.trunc((bid * symbol.stop_loss_percent) / 100 / point + 0.5) * point;
        stopPrice = distance && bid - Math.sign(wanted) * distance;
      }
      tradeTo(i, wanted);
      const worst = steps > 0 ? bars.to_low[i] : bars.to_high[i];
      if (isStopped(i, worst, symbol.seconds_to_stop)) tradeTo(i, 0, stopPrice - (steps > 0 ? 0 : bars.spread[i]) - bars.bid[i]);
      show(i, worst);
    },
    closeBar(i) {
      if (bars.before_hole[i] || i === bars.time.length - 1) tradeTo(i, 0, bars.to_close[i]);
      show(i, bars.to_close[i]);
      if (!steps) return;
      const midMove = bars.bid[i + 1] - bars.bid[i] + (bars.spread[i + 1] - bars.spread[i]) / 2;
      trader.booked += steps * midMove * perPrice[i] - Math.abs(steps) * lot_step * (steps > 0 ? bars.swap_long[i] : bars.swap_short[i]);
    },
  };
  return trader;
}

// The twin of `Market.allowed_steps`.
function allowedSteps({ bars, lot_step }, { lots, risk, account }) {
  if (tape.max_lots) return () => wholeSteps(lots, lot_step);
  const deposits = account / tape.deposit, risks = (deposits * risk) / tape.risk_percent;
  return (i) => Math.min(Math.floor(bars.by_risk[i] * risks + 0.5), Math.floor(bars.by_cap[i] * deposits * (1 + 1e-8) + 1e-6));
}
const wholeSteps = (lots, lotStep) => Math.floor(lots / lotStep + 1e-9);

// The twin of market/compiled.py, with the loss limits only watching.
function tradedAgain(times, asked) {
  const traders = tape.symbols.map((symbol) => traderOf(symbol, allowedSteps(symbol, asked))), days = [];
  const total = (name) => traders.reduce((sum, trader) => sum + trader[name], 0);
  let equity = 0, seen = 0, limitDay, baseline = 0, deepest = 0, peak = 0, drawdown = 0, today;
  const watch = () => {
    seen = total("shown");
    today.low = Math.min(today.low, seen - today.start);
    if (baseline - seen > deepest) today.loss = Math.max(today.loss, (deepest = baseline - seen));
  };
  for (const now of times) {
    const { day, limit_day } = tape.symbols[now[0][0]].bars, row = now[0][1];
    if (day[row] !== today?.day) days.push((today = { day: day[row], start: equity, net: 0, low: 0, loss: 0 }));
    for (const [n, i] of now) traders[n].openBar(i);
    if (!(limit_day[row] <= limitDay)) [limitDay, baseline, deepest] = [limit_day[row], Math.max(total("shown"), seen), 0];
    watch();
    for (const [n, i] of now) traders[n].trade(i);
    watch();
    for (const [n, i] of now) traders[n].closeBar(i);
    watch();
    today.net = (equity = total("booked")) - today.start;
    drawdown = Math.max(drawdown, (peak = Math.max(peak, equity)) - equity);
  }
  return { days, drawdown };
}

// One of report/sizes.py's outcomes, in proportion. Only slippage grows with the square of the size.
function scaled(outcome, size) {
  const { equity, low, loss, slippage } = outcome.days, factor = size / outcome.size;
  const daysAt = (squared) => Array.from(tape.account.day, (day, i) => {
    const slipped = (squared - factor) * slippage[i];
    return { day, net: factor * gained(equity, i) - slipped, low: factor * low[i] - slipped, loss: Math.max(factor * loss[i] + slipped, 0) };
  });
  const days = daysAt(factor ** 2);
  return { days, drawdown: factor * outcome.drawdown + drawdownOf(days) - drawdownOf(daysAt(factor)) };
}

function drawdownOf(days) {
  let fall = 0;
  return Math.max(...days.map(({ net }) => (fall = Math.max(fall - net, 0))));
}
