// What is wrong with the layout of the page as it stands: a list of sentences.
() => {
  const faults = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push(`the page scrolls sideways, by ${page.scrollWidth - page.clientWidth}`);

  for (const table of document.querySelectorAll("table")) {
    const room = table.closest(".table").getBoundingClientRect();
    const isCut = (cell) => cell.getBoundingClientRect().right > room.right + 1 || cell.scrollWidth > cell.clientWidth + 1;
    const cut = [...table.querySelectorAll("th, td")].find((cell) => cell.offsetParent && isCut(cell));
    if (cut) faults.push(`a table is cut off at "${cut.textContent}"`);
  }

  // The corners of a label's ink, which is less tall than its box. It may be rotated.
  const corners = (text) => {
    const { x, y, width, height } = text.getBBox();
    const ends = [[x, y + 2.5], [x + width, y + 2.5], [x + width, y + height - 2.5], [x, y + height - 2.5]];
    return ends.map(([x, y]) => new DOMPoint(x, y).matrixTransform(text.getScreenCTM()));
  };
  const areApart = (a, b) =>
    [0, 1].some((side) => {
      const along = (point) => point.x * (a[side + 1].x - a[side].x) + point.y * (a[side + 1].y - a[side].y);
      const [ours, theirs] = [a.map(along), b.map(along)];
      return Math.max(...ours) <= Math.min(...theirs) || Math.max(...theirs) <= Math.min(...ours);
    });
  const isWithin = (point, box) =>
    point.x > box.left - 1 && point.x < box.right + 1 && point.y > box.top - 1 && point.y < box.bottom + 1;

  for (const figure of document.querySelectorAll("figure")) {
    const panels = [...figure.querySelectorAll(".drawing .panels > div")];
    if (!panels.length) faults.push(`${figure.id} is blank`);
    for (const panel of panels) {
      const area = panel.querySelector(".nsewdrag")?.getBoundingClientRect();
      const meets = ({ left, right, top, bottom, width, height }) =>
        width + height > 0 && right >= area.left && left <= area.right && bottom >= area.top && top <= area.bottom;
      const marks = [...panel.querySelectorAll("path.point, .point path, .js-line, path.box")];
      if (!area || !marks.some((mark) => meets(mark.getBoundingClientRect()))) faults.push(`${figure.id} has a blank panel`);
      else if (Math.min(area.width, area.height) < 20) faults.push(`${figure.id} has a panel with no room to draw in`);
    }
    for (const part of [figure.querySelector(".key"), ...panels]) {
      const isShown = (text) => text.textContent.trim() && text.checkVisibility({ opacityProperty: true });
      const labels = [...part.querySelectorAll("text")].filter(isShown).map((text) => [text.textContent, corners(text)]);
      for (const [i, [name, a]] of labels.entries()) {
        if (!a.every((point) => isWithin(point, part.getBoundingClientRect()))) faults.push(`${figure.id}: "${name}" is cut off`);
        for (const [other, b] of labels.slice(0, i)) {
          if (!areApart(a, b) && !areApart(b, a)) faults.push(`${figure.id}: "${name}" overlaps "${other}"`);
        }
      }
    }
  }
  return faults;
}
