// Risk in money and the prop challenge, at the size typed in.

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

// The usual full position, as a multiple of the tested one.
function sizeOf({ lots, risk, account }) {
  if (tape.max_lots) return wholeSteps(lots, finest.lot_step) / wholeSteps(tape.max_lots, finest.lot_step);
  const capped = (percent) => tape.capped_from.reduce((sum, cap) => sum + Math.min(percent, cap), 0);
  return ((account / tape.deposit) * capped(risk)) / capped(tape.risk_percent);
}
const least = (items, measure) => items.reduce((a, b) => (measure(b) < measure(a) ? b : a));
const finest = least(tape.symbols, (symbol) => symbol.lot_step), coarsest = least(tape.symbols, (symbol) => symbol.usual_steps);

// With `how` they were found. Where rounding decides the result, scaling would be wrong, and there are no days.
function booksAt(times, asked) {
  const size = sizeOf(asked), isTested = tape.max_lots ? size === 1 : asked.risk === tape.risk_percent && asked.account === tape.deposit;
  if (isTested) return { ...scaled(tape.outcomes[0], 1), how: ", as tested:" };
  if (finest.bars.band_low) return { ...tradedAgain(times, asked), how: ", traded again:" };
  const nearest = least(tape.outcomes, (outcome) => Math.abs(Math.log(size / outcome.size))), factor = size / nearest.size;
  if (Math.abs(factor - 1) < 0.005 || size * tape.middle_steps >= tape.fewest_steps) {
    const how = Math.abs(factor - 1) < 1e-9 && !cappedShare(asked) ? ", traded again:" : ", scaled from the nearest size traded:";
    return { ...scaled(nearest, size), how };
  }
  const instead = tape.max_lots ? `${inLots(wholeSteps(asked.lots, finest.lot_step) / factor, finest)} lots` : `${written(asked.account / factor, 0)} ${tape.currency}`;
  return { how: `, rounding decides the result, so it can't be scaled. The nearest size traded is ${instead}.` };
}

const cappedShare = ({ risk }) => tape.capped_from.filter((cap) => cap < risk).length / (tape.capped_from.length || 1);

function cautions(asked) {
  const steps = coarsest.usual_steps * sizeOf(asked), capped = cappedShare(asked);
  return [
    steps < tape.fewest_steps && `A full position of ${coarsest.name} is only ${steps.toPrecision(2)} lot steps. So coarse a size can be another strategy.`,
    capped && `The leverage cap cuts a full position on about ${written(100 * capped, 0)}% of the bars.`,
  ].filter(Boolean).join(" ");
}

function showRisk(form, times) {
  const fields = form.elements, inputs = [...form.querySelectorAll("input")];
  const asked = Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber]));
  const wrong = inputs.find((input) => !(input.valueAsNumber > 0 && input.validity.valid));
  for (const output of form.querySelectorAll("output")) output.value = "–";
  fields.caution.value = wrong ? "" : cautions(asked);
  if (wrong) {
    const from = wrong.name === "lots" ? `from ${wrong.min}` : "above 0 and";
    fields.size.value = `${wrong.labels[0].firstChild.textContent.trim()}: enter a number ${from} up to ${written(Number(wrong.max), 0)}.`;
    return;
  }
  const books = booksAt(times, asked);
  const size = tape.max_lots ? `up to ${inLots(wholeSteps(asked.lots, finest.lot_step), finest)} lots` : `a risk of ${asked.risk}%`;
  fields.size.value = `At ${size} on ${written(asked.account, 0)} ${tape.currency}${books.how}`;
  if (!books.days) return;
  const years = yearsOf(books.days, tape.account.block_starts), net = books.days.reduce((sum, day) => sum + day.net, 0);
  const worst = books.days.reduce((a, b) => (b.loss > a.loss ? b : a));
  const ofAccount = (percentage) => (asked.account * percentage) / 100;
  const amount = (value, sign) => `${written(value, 2, sign)}\u00a0${tape.currency} (${written((100 * value) / asked.account, 1, sign)}%)`;
  const lost = (value) => (value >= asked.account ? `${written(value, 2)}\u00a0${tape.currency} (the whole account)` : amount(value));
  const breach = breachChance(books.days, ofAccount(asked.limit));
  const variance = books.days.reduce((sum, day) => sum + (day.net - net / books.days.length) ** 2, 0) / books.days.length;
  fields.net.value = amount(net, "exceptZero");
  fields.volatility.value = amount(Math.sqrt(variance * tape.days_a_year));
  fields.drawdown.value = lost(books.drawdown);
  fields.badYear.value = lost(quantile(years.map(drawdownOf), 0.95));
  fields.worstDay.value = lost(worst.loss);
  fields.worstDate.replaceChildren(worst.loss ? dayLink(worst.day) : "");
  fields.breach.value = breach ? percent(breach) : "Never in the test";

  const terms = {
    target: ofAccount(asked.target), dailyLimit: ofAccount(asked.limit), totalLimit: ofAccount(asked.total),
    trails: fields.from.value === "peak",
  };
  for (const [column, drift] of Object.entries({ tested: 0, even: net / books.days.length })) {
    const tries = years.map((year) => challenge(year.slice(0, Math.ceil((year.length * asked.months) / 12)), terms, drift));
    const ending = (end) => tries.filter((one) => one.end === end);
    for (const end of ["passed", "daily", "total", "time"]) fields[`${column}_${end}`].value = percent(ending(end).length / tries.length);
    if (ending("passed").length) fields[`${column}_days`].value = written(quantile(ending("passed").map((one) => one.days), 0.5), 0);
  }
}

const ready = timesReady.then((times) => {
  const form = document.getElementById("sizing");
  form?.addEventListener("input", () => showRisk(form, times));
  if (form) showRisk(form, times);
});
