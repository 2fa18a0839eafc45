// Draws each panel as a plot of its own, so that panels can stack on a narrow page and keep their labels.

const NARROWEST = 215; // pixels of a panel
const JOURNAL = 680; // pixels of a downloaded figure, which is 180 mm wide
const AXIS = { gridcolor: "#edf0f2", linecolor: "#aab2b9", zeroline: false, automargin: true, ticks: "" };

const wrapped = (...how) => linesOf(...how).map(escaped).join("<br>");

/** `length` is the room along the axis, and `across` the most that one of its names may take. */
function axisOf({ title, ticktext, ...settings }, length, across) {
  const axis = { ...AXIS, ...settings, tickfont: { size: 12 } };
  if (title) axis.title = { text: wrapped(title, length, 13), standoff: 8, font: { size: 13 } };
  if (ticktext) axis.ticktext = ticktext.map((name) => wrapped(name, across, 12, 2));
  return axis;
}

const widest = (names) => Math.max(0, ...names.flatMap((name) => name.split("<br>")).map((n) => widthOf(n, 12)));

/** Names stand upright if they do not fit side by side, and some are left out if they still do not. */
function xAxisOf(x, length) {
  const room = length / (x.ticktext?.length ?? 1);
  const isUpright = x.ticktext && widest(x.ticktext.flatMap((name) => name.split(" "))) > room - 6;
  if (!isUpright) return { ...axisOf(x, length, room - 6), tickangle: 0, nticks: Math.ceil(length / 60) };
  const kept = (_, i) => i % Math.ceil(14 / room) === 0;
  const ticktext = x.ticktext.filter(kept).map((name) => wrapped(name, 110, 12, 1));
  return { ...axisOf(x, length, 0), tickangle: -90, tickvals: x.tickvals.filter(kept), ticktext };
}

function rule([axis, at]) {
  const other = axis === "x" ? "y" : "x";
  const ends = { [`${axis}0`]: at, [`${axis}1`]: at, [`${other}0`]: 0, [`${other}1`]: 1, [`${other}ref`]: "paper" };
  return { type: "line", ...ends, line: { color: "#59636d", width: 1, dash: "dot" } };
}

class Figure {
  constructor(element) {
    this.element = element;
    this.spec = JSON.parse(element.querySelector("script").textContent);
    this.slider = element.querySelector("input");
    this.scenes = element.querySelector(".scenes");
    this.slider?.addEventListener("input", () => this.draw(this.width));
    this.scenes?.addEventListener("toggle", () => this.drawScenes());
    // A scene would keep the wheel to itself, even with zooming off.
    this.scenes?.addEventListener("wheel", (event) => event.stopPropagation(), { capture: true });
    element.querySelector("figcaption button").onclick = () => this.download();
  }

  get step() {
    return this.spec.steps[this.slider?.value ?? 0];
  }

  /** Plotly's data and layout for each panel, and the number of columns, at some width of the whole. */
  plots(panels, whole, most = this.spec.columns) {
    // Names down the side take room from the plot.
    const names = Math.min(Math.max(...panels.map((panel) => widest(panel.y.ticktext ?? []))), 160);
    const columns = Math.max(Math.min(most, panels.length, Math.floor(whole / (NARROWEST + names))), 1);
    // A lone panel is not stretched, unless it is a list of names.
    const width = Math.floor(Math.min(whole / columns, names ? Infinity : JOURNAL));
    const titles = panels.map((panel) => (panel.title ? linesOf(panel.title, width - 16, 13) : []));
    const top = 12 + 17 * Math.max(...titles.map((lines) => lines.length));
    const height = this.spec.height + top;
    const { scale } = this.spec;
    const stops = scale?.colours.map((colour, i, all) => [i / (all.length - 1), colour]);

    const plots = panels.map((panel, i) => {
      const title = { text: titles[i].map(escaped).join("<br>"), font: { size: 13 }, yref: "container" };
      const layout = {
        width,
        height,
        font: { family: FONT, size: 12, color: INK },
        margin: { l: 50, r: 20, t: top, b: 44 },
        title: { ...title, y: 1 - (titles[i].length > 1 ? 18 : 7) / height, yanchor: "top" },
        showlegend: false,
        hovermode: "closest",
        dragmode: panel.z ? "turntable" : false,
        barmode: "overlay",
        coloraxis: scale && { colorscale: stops, cmin: scale.low, cmax: scale.high, showscale: false },
        ...this.spec.layout,
      };
      if (panel.z) {
        const axis = ({ title, range }) => ({ title: { text: title, font: { size: 11 } }, range, nticks: 5 });
        const camera = { eye: { x: 1.4, y: 1.95, z: 0.75 }, center: { z: -0.12 } };
        layout.scene = { xaxis: axis(panel.x), yaxis: axis(panel.y), zaxis: axis(panel.z), aspectmode: "cube", camera };
        layout.margin = { l: 0, r: 0, t: top, b: 0 };
      } else {
        layout.yaxis = axisOf(panel.y, this.spec.height - 60, Math.min(0.42 * width, 300));
        layout.xaxis = xAxisOf(panel.x, width - 75 - widest(layout.yaxis.ticktext ?? []));
        layout.shapes = panel.rules.map(rule);
      }
      // Plotly writes into what it is given.
      return structuredClone({ data: panel.traces, layout });
    });
    return { plots, columns };
  }

  async fill(box, { plots, columns }) {
    box.style.gridTemplateColumns = `repeat(${columns}, ${plots[0].layout.width}px)`;
    while (box.children.length < plots.length) box.append(document.createElement("div"));
    // With no toolbar nothing can send the data anywhere, and the wheel is left to scroll the page.
    const config = { displayModeBar: false, scrollZoom: false };
    await Promise.all(plots.map((plot, i) => Plotly.react(box.children[i], { ...plot, config })));
  }

  async draw(width) {
    this.width = width;
    const { name, panels } = this.step;
    if (this.slider) {
      this.element.querySelector("output").textContent = name;
      this.slider.setAttribute("aria-valuetext", name);
    }
    this.element.querySelector(".key").replaceChildren(keyOf(panels, this.spec.scale, width, `${this.element.id}-scale`));
    await this.fill(this.element.querySelector(".drawing .panels"), this.plots(panels, width));
    if (this.scenes?.open) await this.drawScenes();
  }

  async drawScenes() {
    const box = this.scenes.querySelector(".panels");
    if (this.scenes.open) return this.fill(box, this.plots(this.spec.scenes, this.width, this.width > 600 ? 2 : 1));
    // A browser allows a page only about sixteen scenes at once.
    for (const scene of box.children) Plotly.purge(scene);
    box.replaceChildren();
  }

  /** The key and all the panels as one SVG file, whatever the width of the screen. */
  async file() {
    const { panels } = this.step;
    const { plots, columns } = this.plots(panels, JOURNAL);
    const key = keyOf(panels, this.spec.scale, JOURNAL, "scale");
    const top = Number(key.getAttribute("height"));
    const { width, height } = plots[0].layout;
    const parts = [svg("g", {}, ...key.children)];
    for (const [i, plot] of plots.entries()) {
      const text = await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
      const drawn = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
      const transform = `translate(${(i % columns) * width},${top + Math.floor(i / columns) * height})`;
      parts.push(svg("g", { transform }, ...drawn.children));
    }
    const total = top + Math.ceil(plots.length / columns) * height;
    const size = { width: "180mm", height: `${((180 * total) / JOURNAL).toFixed(1)}mm` };
    const paper = svg("rect", { width: JOURNAL, height: total, fill: "#fff" });
    const whole = svg("svg", { ...size, viewBox: `0 0 ${JOURNAL} ${total}` }, paper, ...parts);
    return new Blob([new XMLSerializer().serializeToString(whole)], { type: "image/svg+xml" });
  }

  async download() {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await this.file());
    link.download = `${[this.element.id, this.step.name].filter(Boolean).join("-at-")}.svg`;
    link.click();
  }
}
