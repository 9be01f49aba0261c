// Draws the Vega-Lite chart in #spec. It runs only inside a cell's sandboxed frame.
import { View, loader, parse } from "vega";
import { compile } from "vega-lite";
import { Handler } from "vega-tooltip";

const place = document.getElementById("chart");
const ink = getComputedStyle(document.body).color;
const faint = "rgba(128, 128, 128, 0.25)";
const words = { labelColor: ink, titleColor: ink, labelFontSize: 12, titleFontSize: 12 };
const config = {
  background: "transparent",
  font: "system-ui, sans-serif",
  title: { color: ink, subtitleColor: ink, anchor: "start" },
  axis: { ...words, gridColor: faint, domainColor: faint, tickColor: faint },
  legend: words,
  header: words,
  text: { color: ink },
  rule: { color: ink },
  view: { stroke: faint },
};

function say(text) {
  place.before(Object.assign(document.createElement("p"), { textContent: text }));
}

// Vega would only log this, and draw the chart as if there were no rows.
const offline = Object.assign(loader(), {
  async load(address) {
    say(`This chart's data is at ${address}, which is not fetched. Give the chart a table.`);
    place.hidden = true;
    throw new Error("not fetched");
  },
});

async function draw() {
  const spec = JSON.parse(document.getElementById("spec").textContent);
  const options = { renderer: "svg", container: place, hover: true, loader: offline };
  await new View(parse(compile(spec, { config }).spec), options).tooltip(new Handler().call).runAsync();
}

draw().catch((error) => say(`This chart could not be drawn: ${error.message}`));
