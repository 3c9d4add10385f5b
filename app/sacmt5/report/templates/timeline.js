// One range of days for all the charts that zoom. A day is a number, counted from 1970.
const DAY_MS = 86_400_000;
const dayOf = (text) => Date.parse(text.slice(0, 10)) / DAY_MS;
// As text, since Plotly would move a number into the reader's time zone.
const stampOf = (ms) => new Date(ms).toISOString().slice(0, 16).replace("T", " ");
const dateOf = (day) => stampOf(day * DAY_MS).slice(0, 10);

function monthOf(day, monthsLater = 0) {
  const date = new Date(day * DAY_MS), month = date.getUTCMonth() + monthsLater;
  return [Date.UTC(date.getUTCFullYear(), month, 1) / DAY_MS, Date.UTC(date.getUTCFullYear(), month + 1, 0) / DAY_MS];
}

const timeline = {
  // The first and last day shown, of the test, and of any line.
  shown: [], test: [], all: [],
  // (a trace's `meta`) -> its points bar by bar in the range shown, where the page has them.
  finer: () => null,

  start(elements) {
    if (!elements.length) return;
    const ends = (dates) => [dayOf(dates.reduce((a, b) => (a < b ? a : b))), dayOf(dates.reduce((a, b) => (a > b ? a : b)))];
    const lines = elements.flatMap(({ chart }) => chart.traces.flatMap((trace) => trace.x ?? chart.x));
    Object.assign(this, { elements, days: [...new Set(lines)].map(dayOf), all: ends(lines) });
    this.test = ends(elements[0].chart.x.length ? elements[0].chart.x : lines);
    this.show(...this.test);
    elements.forEach((element) => this.listenTo(element));
    this.listenToButtons();
  },

  show(first, last) {
    const [earliest, latest] = this.all, span = Math.min(Math.max(Math.round(last - first), 0), latest - earliest);
    first = Math.min(Math.max(Math.round(first), earliest), latest - span);
    this.shown = [first, first + span];
    this.elements.forEach(draw);
    document.dispatchEvent(new Event("range"));
  },

  showMonth(day, monthsLater = 0) {
    const [first, last] = monthOf(day, monthsLater), [earliest, latest] = this.all;
    if (first <= latest && last >= earliest) this.show(Math.max(first, earliest), Math.min(last, latest));
  },

  // So many days, up to the last one shown that has bars.
  showDays(count) {
    const last = Math.max(this.all[0], ...this.days.filter((day) => day <= this.shown[1]));
    this.show(last - count + 1, last);
  },

  zoom(factor, about = 0.5, [first, last] = this.shown) {
    const count = last - first + 1, wanted = Math.max(Math[factor > 1 ? "ceil" : "floor"](count * factor), 1);
    first += (count - wanted) * about;
    this.show(first, first + wanted - 1);
  },

  // To the next or the previous month, day with bars, or range of the same length.
  step(direction) {
    const [first, last] = this.shown, by = direction * (last - first + 1);
    if (String(monthOf(first)) === String(this.shown)) return this.showMonth(first, direction);
    if (first < last) return this.show(first + by, last + by);
    const beyond = this.days.filter((day) => direction * (day - first) > 0);
    const day = direction > 0 ? Math.min(...beyond) : Math.max(...beyond);
    if (beyond.length) this.show(day, day);
  },

  // Only the points in range go to Plotly, which then fits the y axis to them.
  view(chart, { traces, layout }) {
    const [first, last] = this.shown, [from, to] = [dateOf(first), dateOf(last + 1)];
    let hoverformat = "%a %Y-%m-%d";
    const inRange = ({ x, y, ...trace }) => {
      const start = x.filter((date) => date < from).length, end = x.filter((date) => date < to).length;
      const byBar = this.finer(trace.meta);
      if (byBar) hoverformat = "%a %Y-%m-%d %H:%M";
      const points = byBar ?? { x: x.slice(start, end).map((date) => `${date} 23:59`), y: y.slice(start, end) };
      // From the day before's value, or one day alone would have no line.
      if ((chart.rebased || !byBar) && start && points.x.length) {
        points.x = [from, ...points.x];
        points.y = [y[start - 1], ...points.y].map((value) => value - (chart.rebased ? y[start - 1] : 0));
      }
      return { ...trace, ...points, line: { ...trace.line, ...points.line } };
    };
    traces = traces.map(inRange);
    // The label of a shading that ended earlier would spill onto these days.
    layout.shapes = layout.shapes?.filter((shape) => !shape.label || shape.x1 > from);
    const xaxis = { ...layout.xaxis, type: "date", range: [from, to], hoverformat };
    const fixed = { fixedrange: true, automargin: Boolean(layout.yaxis?.title) }; // So that the charts line up.
    return { traces, layout: { ...layout, xaxis, yaxis: { ...layout.yaxis, ...fixed }, yaxis2: { ...layout.yaxis2, ...fixed } } };
  },

  actions: {
    earlier: () => timeline.step(-1),
    later: () => timeline.step(1),
    in: () => timeline.zoom(1 / 2),
    out: () => timeline.zoom(2),
    test: () => timeline.show(...timeline.test),
    all: () => timeline.show(...timeline.all),
  },

  listenTo(element) {
    const keys = { ArrowLeft: "earlier", ArrowRight: "later", "+": "in", "=": "in", "-": "out", 0: "test" };
    const across = (x) => {
      const { left, width } = element.querySelector(".nsewdrag").getBoundingClientRect();
      return (x - left) / width;
    };
    if (!isTouch) element.on("plotly_doubleclick", this.actions.test); // Plotly takes one tap for two clicks.
    element.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) this.show(...element.layout.xaxis.range.map(dayOf));
    });
    element.addEventListener("keydown", (event) => {
      if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.actions[keys[event.key]]();
    });
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // A plain wheel scrolls the page. A touchpad's pinch holds Ctrl.
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, across(event.clientX));
    }, { passive: false });

    // The days under the fingers stay under them: one finger drags, and two also stretch.
    const fingers = new Map();
    let held;
    const grip = () => {
      const places = [...fingers.values()], [left, right] = [Math.min(...places), Math.max(...places)];
      return { middle: (left + right) / 2, apart: Math.max(right - left, 0.05), shown: this.shown };
    };
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
      element.addEventListener(type, (event) => {
        if (event.pointerType !== "touch") return;
        if (type === "pointerup" || type === "pointercancel") fingers.delete(event.pointerId);
        else fingers.set(event.pointerId, across(event.clientX));
        if (type !== "pointermove") return void (held = grip());
        const now = grip(), count = held.shown[1] - held.shown[0] + 1, wanted = (count * held.apart) / now.apart;
        const first = held.shown[0] + held.middle * count - now.middle * wanted;
        this.show(first, first + wanted - 1);
      }, true);
    }
  },

  listenToButtons() {
    const bar = document.querySelector(".ranges");
    if (!bar) return;
    const field = bar.querySelector("input"), buttons = [...bar.querySelectorAll("button")];
    [field.min, field.max] = this.all.map(dateOf);
    field.addEventListener("change", () => field.value && field.validity.valid && this.show(dayOf(field.value), dayOf(field.value)));
    for (const button of buttons) {
      const days = Number(button.value);
      button.hidden = days > this.all[1] - this.all[0] || (button.value === "all" && String(this.all) === String(this.test));
      button.addEventListener("click", () => (days ? this.showDays(days) : this.actions[button.value]()));
    }
    const mark = () => {
      const [first, last] = this.shown;
      if (field !== document.activeElement) field.value = dateOf(first);
      for (const button of buttons.filter((one) => one.ariaPressed)) {
        button.ariaPressed = Number(button.value) === last - first + 1 || String(this[button.value]) === String(this.shown);
      }
    };
    document.addEventListener("range", mark);
    mark();
  },
};
