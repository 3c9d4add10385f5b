// Risk at any size: the policy's band is rounded to that size's lot steps, and the test is traded again.

// The twin of market/trading.py, with the loss limits only watching. For each day, `net` is the profit,
// `low` the lowest equity against the day's start, and `loss` the deepest fall as the daily limit sees it.
function booksAt(bars, allowedSteps) {
  const perPrice = tape.money_per_price_per_step, days = [];
  let steps = 0, stopPrice = 0, pausedUntil = 0;
  let equity = 0, seen = 0, baseline = 0, deepest = 0, peak = 0, drawdown = 0, today;

  const watch = (value) => {
    seen = value;
    today.low = Math.min(today.low, value - today.start);
    if (baseline - value > deepest) today.loss = Math.max(today.loss, (deepest = baseline - value));
  };
  const marked = (i, move) => equity + (steps * move - (Math.abs(steps) * bars.spread[i]) / 2) * perPrice;
  const tradeTo = (i, wanted, move = 0) => {
    const traded = Math.abs(wanted - steps), lots = traded * tape.lot_step;
    equity += (steps * move - (traded * bars.spread[i]) / 2) * perPrice - lots * (bars.commission[i] + bars.slippage[i] * lots);
    steps = wanted;
  };
  const isStopped = (i, move, seconds) => {
    const bid = bars.bid[i] + move, room = steps > 0 ? bid - stopPrice : stopPrice - bid - bars.spread[i];
    if (!steps || !stopPrice || room > tape.point / 100) return false;
    pausedUntil = bars.time[i] + seconds + tape.stop_pause_seconds;
    return true;
  };
  const target = (i) => {
    if (allowedSteps === tape.allowed_steps) return bars.steps[i];
    const edge = (position) => Math.round(position * allowedSteps);
    return bars.frozen[i] ? steps : Math.max(edge(bars.band_low[i]), Math.min(steps, edge(bars.band_low[i] + bars.band_width[i])));
  };

  for (let i = 0; i < bars.day.length; i++) {
    if (bars.day[i] !== today?.day) days.push((today = { day: bars.day[i], start: equity, net: 0, low: 0, loss: 0 }));
    const gapped = isStopped(i, 0, 0);
    if (gapped) tradeTo(i, 0);
    if (bars.limit_day[i] !== bars.limit_day[i - 1]) [baseline, deepest] = [Math.max(marked(i, 0), seen), 0];
    watch(marked(i, 0));

    let wanted = gapped || bars.weekend[i] ? 0 : target(i);
    if (bars.too_wide[i] || bars.time[i] < pausedUntil) wanted = Math.max(Math.min(steps, 0), Math.min(wanted, Math.max(steps, 0)));
    if (wanted && wanted * steps <= 0) {
      const bid = Number(bars.bid[i].toPrecision(12)); // Python's very number, so that a half rounds the same way.
      const distance = Math.trunc((bid * tape.stop_loss_percent) / 100 / tape.point + 0.5) * tape.point;
      stopPrice = distance && bid - Math.sign(wanted) * distance;
    }
    tradeTo(i, wanted);

    const worst = steps > 0 ? bars.to_low[i] : bars.to_high[i];
    if (isStopped(i, worst, tape.seconds_to_stop)) {
      tradeTo(i, 0, stopPrice - (steps > 0 ? 0 : bars.spread[i]) - bars.bid[i]);
    } else {
      watch(marked(i, worst));
      watch(marked(i, bars.to_close[i]));
      if (bars.before_hole[i] || i === bars.day.length - 1) tradeTo(i, 0, bars.to_close[i]);
    }
    if (steps) {
      const midMove = bars.bid[i + 1] - bars.bid[i] + (bars.spread[i + 1] - bars.spread[i]) / 2;
      equity += steps * midMove * perPrice - Math.abs(steps) * tape.lot_step * (steps > 0 ? bars.swap_long[i] : bars.swap_short[i]);
    } else watch(equity);
    today.net = equity - today.start;
    drawdown = Math.max(drawdown, (peak = Math.max(peak, equity)) - equity);
  }
  return { days, net: equity, drawdown };
}

// The resampled years of evidence/risk.py.
function yearsOf(days, blockStarts) {
  const length = tape.block_days * tape.blocks_a_year;
  return Array.from({ length: blockStarts.length / tape.blocks_a_year }, (_, year) =>
    Array.from({ length }, (_, n) => {
      const start = blockStarts[year * tape.blocks_a_year + Math.floor(n / tape.block_days)];
      return days[(start + (n % tape.block_days)) % days.length];
    }),
  );
}

function drawdownOf(year) {
  let fall = 0;
  return Math.max(...year.map(({ net }) => (fall = Math.max(fall - net, 0))));
}

function quantile(values, share) {
  const sorted = Float64Array.from(values).sort(), place = share * (sorted.length - 1), below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}

// The stretches wrap round, so that every day lies in as many of them as any other.
function breachChance(days, limit) {
  const month = Array.from({ length: Math.min(tape.month_days, days.length) }, (_, n) => n);
  return days.filter((_, start) => month.some((n) => days[(start + n) % days.length].loss >= limit)).length / days.length;
}

// Limits are watched within the day, and the target only at its close. `drift` is taken off each day.
function challenge(days, { target, dailyLimit, totalLimit, trails }, drift = 0) {
  let equity = 0, peak = 0;
  for (const [n, { net, low, loss }] of days.entries()) {
    if (loss >= dailyLimit) return { end: "daily" };
    if (equity + Math.min(low, net - drift) <= peak - totalLimit) return { end: "total" };
    equity += net - drift;
    if (equity >= target) return { end: "passed", days: n + 1 };
    if (trails) peak = Math.max(peak, equity);
  }
  return { end: "time" };
}

function percent(chance) {
  return chance < 0.01 ? "Under 1%" : chance > 0.99 ? "Over 99%" : `${written(100 * chance, 0)}%`;
}

function showRisk(form, bars) {
  const fields = form.elements, inputs = [...form.querySelectorAll("input")];
  const asked = Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber]));
  const steps = Math.floor(asked.lots / tape.lot_step + 1e-9);
  const wrong = inputs.find((input) => !(input.valueAsNumber > 0 && input.validity.valid));
  for (const output of form.querySelectorAll("output")) output.value = "–";
  if (wrong) {
    const least = wrong.name === "lots" ? `from ${inLots(1)}` : "above 0 and";
    fields.size.value = `${wrong.labels[0].firstChild.textContent.trim()}: enter a number ${least} up to ${written(Number(wrong.max), 0)}.`;
    return;
  }
  const books = booksAt(bars, steps), years = yearsOf(books.days, bars.block_starts);
  const worst = books.days.reduce((a, b) => (b.loss > a.loss ? b : a));
  const ofAccount = (percentage) => (asked.account * percentage) / 100;
  const amount = (value, sign) => `${written(value, 2, sign)} ${tape.currency} (${written((100 * value) / asked.account, 1, sign)}%)`;
  const lost = (value) => (value >= asked.account ? `${written(value, 2)} ${tape.currency} (the whole account)` : amount(value));
  const breach = breachChance(books.days, ofAccount(asked.limit));
  fields.size.value = `At up to ${inLots(steps)} lots${steps === tape.allowed_steps ? ", as tested" : ""}, on ${written(asked.account, 0)} ${tape.currency}:`;
  fields.net.value = amount(books.net, "exceptZero");
  fields.drawdown.value = lost(books.drawdown);
  fields.badYear.value = lost(quantile(years.map(drawdownOf), 0.95));
  fields.worstDay.value = lost(worst.loss);
  fields.worstDate.replaceChildren(worst.loss ? dayLink(worst.day) : "");
  fields.breach.value = breach ? percent(breach) : "Never in the test";

  const terms = {
    target: ofAccount(asked.target), dailyLimit: ofAccount(asked.limit), totalLimit: ofAccount(asked.total),
    trails: fields.from.value === "peak",
  };
  for (const [column, drift] of Object.entries({ tested: 0, even: books.net / books.days.length })) {
    const tries = years.map((year) => challenge(year.slice(0, Math.ceil((year.length * asked.months) / 12)), terms, drift));
    const ending = (end) => tries.filter((one) => one.end === end);
    for (const end of ["passed", "daily", "total", "time"]) fields[`${column}_${end}`].value = percent(ending(end).length / tries.length);
    if (ending("passed").length) fields[`${column}_days`].value = written(quantile(ending("passed").map((one) => one.days), 0.5), 0);
  }
}

barsReady.then((bars) => {
  const form = document.getElementById("sizing");
  form?.addEventListener("input", () => showRisk(form, bars));
  if (form) showRisk(form, bars);
});
