"use strict";

const stored = (element) => JSON.parse(element.querySelector("script").textContent);
const dark = matchMedia("screen and (prefers-color-scheme: dark)");
const isTouch = matchMedia("(pointer: coarse)").matches;
// The colours of figures.py, as they are drawn on a dark page.
const ON_DARK = {
  "#1d4ed8": "#7fabff", "#c2410c": "#fb8a5a", "#15803d": "#4cc47c", "#475569": "#b6c0cf", "#d97706": "#f0b040",
  "#9333ea": "#c592f7", "#0d9488": "#2cc9b8", "#db2777": "#f472b6", "#4d7c0f": "#a3d65c", "#eef0f3": "#212833",
};
const themed = (value) => JSON.parse(JSON.stringify(value), (_, part) => (dark.matches && ON_DARK[part]) || part);

function template() {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const axis = { automargin: true, gridcolor: colour("grid"), zerolinecolor: "#8b93a1" };
  return {
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: colour("quiet") },
      paper_bgcolor: colour("page"),
      plot_bgcolor: colour("page"),
      margin: { l: 56, r: 8, t: 8, b: 28 },
      xaxis: { ...axis, showgrid: false, zeroline: false, title: { standoff: 6 } },
      yaxis: { ...axis, hoverformat: ",.2f", exponentformat: "none", title: { standoff: 8 } },
      legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", font: { size: 11 }, tracegroupgap: 0, uirevision: "kept" },
      modebar: { orientation: "v" },
      hovermode: "x unified",
      hoverlabel: { namelength: -1, font: { color: colour("text") } },
      dragmode: isTouch ? false : "zoom", // On a touch screen, a drag must scroll the page.
    },
  };
}

{% include "timeline.js" %}

function draw(element) {
  if (element.closest("details:not([open])")) return; // It has no width yet.
  const chart = element.chart, { height = 280, ...given } = themed(chart.layout);
  const whole = { traces: themed(chart.traces).map((trace) => ({ x: chart.x, ...trace })), layout: given };
  const { traces, layout } = chart.zooms ? timeline.view(chart, whole) : whole;
  const tools = chart.zooms || isTouch ? { displayModeBar: false, doubleClick: false, showTips: false } : { modeBarButtons: [["resetScale2d"]] };
  element.style.height = `${height}px`; // Not in the layout, so that the chart follows its box.
  Plotly.react(element, traces, { ...layout, template: template() }, { responsive: true, displaylogo: false, ...tools });
}

const charts = [...document.querySelectorAll(".chart")];
for (const element of charts) element.chart = stored(element);
timeline.start(charts.filter((element) => element.chart.zooms));
charts.filter((element) => !element.chart.zooms).forEach(draw);
dark.addEventListener("change", () => charts.forEach(draw));
document.addEventListener("toggle", (event) => event.target.querySelectorAll(".chart").forEach(draw), true);
for (const button of document.querySelectorAll(".months button")) {
  button.addEventListener("click", () => {
    timeline.showMonth(dayOf(button.value));
    (document.getElementById("reader") ?? timeline.elements[0]).scrollIntoView();
  });
}
