(async () => {
  for (const [i, figure] of document.querySelectorAll("figure").entries()) {
    const plot = figure.querySelector(".plot");
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const image = { format: "svg", filename: `figure-${i + 1}` };
    // Buttons are listed so that none can send the data anywhere.
    const modeBarButtons = [[spec.layout.scene ? "resetCameraDefault3d" : "resetScale2d", "toImage"]];
    await Plotly.newPlot(plot, {
      ...spec,
      config: { responsive: true, displaylogo: false, modeBarButtons, toImageButtonOptions: image },
    });
    figure.querySelector("figcaption button").onclick = () =>
      Plotly.downloadImage(plot, { ...image, width: plot.clientWidth, height: plot.clientHeight });
    // Let the reader start on the answer while later figures are drawn.
    await new Promise((resolve) => setTimeout(resolve));
  }
  document.body.dataset.drawn = "true";
})();
