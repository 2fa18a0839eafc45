// A figure's key: its groups and any colour scale. It is SVG, so that the downloaded file has it too.

const FONT = "Arial, Helvetica, sans-serif";
const INK = "#1d2329";
const SHAPES = {
  circle: "M-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
  diamond: "M0,-6L6,0L0,6L-6,0Z",
  square: "M-4.5,-4.5h9v9h-9Z",
  cross: "M-2,-6h4v4h4v4h-4v4h-4v-4h-4v-4h4Z",
  x: "M0,-2.5l3,-3l2.5,2.5l-3,3l3,3l-2.5,2.5l-3,-3l-3,3l-2.5,-2.5l3,-3l-3,-3l2.5,-2.5Z",
};
const DASHES = { dash: "6 3", dot: "2 2" };

const ruler = document.createElement("canvas").getContext("2d");
function widthOf(text, size) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// Text comes escaped for Plotly.
const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Escaped text as plain lines that fit a width. What does not fit the `most` lines ends in an ellipsis. */
function linesOf(text, width, size, most = 3) {
  const lines = [];
  for (const paragraph of String(text).split("<br>")) {
    lines.push("");
    for (const word of unescaped(paragraph).split(" ")) {
      const longer = `${lines.at(-1)} ${word}`.trim();
      if (lines.at(-1) && widthOf(longer, size) > width) lines.push(word);
      else lines[lines.length - 1] = longer;
    }
  }
  const kept = [...lines.slice(0, most - 1), ...(lines.length >= most ? [lines.slice(most - 1).join(" ")] : [])];
  return kept.map((line) => {
    let letters = [...line].slice(0, 300);
    if (widthOf(line, size) <= width) return line;
    while (letters.length > 1 && widthOf(`${letters.join("")}…`, size) > width) letters.pop();
    return `${letters.join("")}…`;
  });
}

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function label(text, x, y, anchor = "start") {
  return svg("text", { x, y, "text-anchor": anchor, "font-family": FONT, "font-size": 13, fill: INK }, text);
}

function swatch({ type, mode = "", marker = {}, line = {} }, x, y) {
  const mark = svg("g", { transform: `translate(${x},${y})` });
  const isShaded = Array.isArray(marker.color);
  const fill = isShaded ? "#fff" : (marker.color ?? line.color);
  if (mode.includes("lines")) {
    const dashes = DASHES[line.dash] ?? "none";
    mark.append(svg("path", { d: "M-10,0H10", stroke: line.color, "stroke-width": 2, "stroke-dasharray": dashes }));
  }
  if (mode.includes("markers") || type !== "scatter") {
    const d = SHAPES[marker.symbol ?? (type === "scatter" ? "circle" : "square")];
    mark.append(svg("path", { d, fill, stroke: isShaded ? marker.line.color : "none" }));
  }
  return mark;
}

function colourBar({ title, colours, low, high }, id, top, width) {
  const stops = colours.map((colour, i) => svg("stop", { offset: i / (colours.length - 1), "stop-color": colour }));
  const lines = linesOf(title, width - 8, 13);
  const y = top + 17 * lines.length + 4;
  const rounded = (value) => String(Number(value.toPrecision(3))).replace("-", "−");
  const parts = [
    ...lines.map((line, i) => label(line, 4, top + 14 + 17 * i)),
    svg("linearGradient", { id }, ...stops),
    svg("rect", { x: 4, y, width: 240, height: 10, fill: `url(#${id})`, stroke: "#aab2b9", "stroke-width": 0.5 }),
    label(rounded(low), 4, y + 25),
    label(rounded((low + high) / 2), 124, y + 25, "middle"),
    label(rounded(high), 244, y + 25, "end"),
  ];
  return { parts, bottom: y + 30 };
}

function keyOf(panels, scale, width, id) {
  const groups = new Map();
  for (const trace of panels.flatMap((panel) => panel.traces)) {
    if (trace.name && trace.showlegend !== false) groups.set(trace.name, [...(groups.get(trace.name) ?? []), trace]);
  }
  const parts = [];
  let [x, bottom] = [Infinity, 0];
  for (const [name, traces] of groups) {
    const lines = linesOf(name, width - 32, 13);
    const length = lines.length > 1 ? width : 42 + widthOf(lines[0], 13);
    if (x + length > width) [x, bottom] = [0, bottom + 20];
    // A group that has both lines and points shows both.
    for (const trace of new Map(traces.map((own) => [own.mode, own])).values()) {
      parts.push(swatch(trace, x + 13, bottom - 9));
    }
    parts.push(...lines.map((line, i) => label(line, x + 28, bottom - 4 + 17 * i)));
    x += length;
    bottom += 17 * (lines.length - 1);
  }
  if (scale) {
    const bar = colourBar(scale, id, bottom, width);
    parts.push(...bar.parts);
    bottom = bar.bottom;
  }
  return svg("svg", { width, height: bottom + 2 }, ...parts);
}
