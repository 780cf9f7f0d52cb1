// What plotly.js lacks of the ways to handle a map: keys, a pinch, and selecting in depth too.

const KEY_STEP = 60;
const ZOOM_STEP = 1.5;
const CLICK_SLACK = 5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** `actions` has point(row, x, y), read(row), trace(outline), enclose(rows) and listView(). */
function addControls(area, view, actions) {
  const position = (event) => {
    const { left, top } = area.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const pointers = new Map();
  let start; // Where a press began, for as long as it may be a click.
  let outline;

  area.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key]?.map((side) => side * KEY_STEP);
    if (step) event.shiftKey ? view.pan(...step) : view.drag(...step);
    else if (event.key === "+" || event.key === "=") view.zoom(ZOOM_STEP);
    else if (event.key === "-") view.zoom(1 / ZOOM_STEP);
    else if (event.key === "0" || event.key === "Home") view.fit(allRows);
    else if (event.key === "Enter") actions.listView();
    else return;
    event.preventDefault();
  });
  area.addEventListener("dblclick", () => view.fit(allRows));
  area.addEventListener("pointerleave", () => actions.point());
  if (zs) {
    const zoom = (event) => {
      event.preventDefault();
      view.zoom(ZOOM_STEP ** Math.max(-1, Math.min(-event.deltaY / 200, 1)), ...position(event));
    };
    area.addEventListener("wheel", zoom, { capture: true, passive: false });
    area.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  // plotly would take a pinch for a drag, and a drawn outline too.
  for (const type of ["touchstart", "touchmove", "touchend", "mousedown", "mousemove"]) {
    const keep = (event) => (outline || type.startsWith("touch")) && event.stopPropagation();
    area.addEventListener(type, keep, { capture: true, passive: true });
  }
  // A tap would also click whatever it has just opened under the finger.
  area.addEventListener("touchend", (event) => event.cancelable && event.preventDefault(), true);

  area.addEventListener("pointerdown", (event) => {
    if (event.button && !zs) return;
    const at = position(event);
    pointers.set(event.pointerId, at);
    start = pointers.size === 1 && !event.button ? at : null;
    outline = start && (event.shiftKey || area.classList.contains("selecting")) ? [at] : null;
    if (outline || zs) area.setPointerCapture(event.pointerId);
    area.focus({ focusVisible: false, preventScroll: true });
    actions.point();
  });

  // During a drag plotly covers the window, so the map itself gets no events.
  addEventListener("pointermove", (event) => {
    const [at, before] = [position(event), pointers.get(event.pointerId)];
    if (!before) {
      if (!event.buttons && area.contains(event.target)) actions.point(view.nearest(...at, 12), ...at);
      return;
    }
    pointers.set(event.pointerId, at);
    if (start && Math.hypot(at[0] - start[0], at[1] - start[1]) > CLICK_SLACK) start = null;
    const [right, down] = [at[0] - before[0], at[1] - before[1]];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (outline) {
      outline.push(at);
      actions.trace(pathOf(outline));
    } else if (other) {
      const gap = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      view.pan(right / 2, down / 2);
      view.zoom(gap(at) / gap(before), (at[0] + other[0]) / 2, (at[1] + other[1]) / 2);
    } else if (zs && (event.ctrlKey || event.buttons > 1)) {
      view.pan(right, down);
    } else if (zs || event.pointerType === "touch") {
      view.drag(right, down);
    }
  });

  const release = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const drawn = outline;
    outline = null;
    if (drawn) actions.trace(null);
    if (event.type === "pointercancel") return;
    if (start) actions.read(view.nearest(...start, event.pointerType === "touch" ? 24 : 12));
    else if (drawn) actions.enclose(view.rowsWhere(insideOf(drawn)));
  };
  addEventListener("pointerup", release);
  addEventListener("pointercancel", release);
}

/** The corners of a drawn region. A straight stroke stands for the box that it crosses. */
function cornersOf(outline) {
  const [[x0, y0], [x1, y1]] = [outline[0], outline.at(-1)];
  const squaredLength = (x1 - x0) ** 2 + (y1 - y0) ** 2;
  const isStraight = outline.every(
    ([x, y]) => Math.abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) < 0.1 * squaredLength,
  );
  return isStraight ? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] : outline;
}

function pathOf(outline) {
  return new Path2D(`M${cornersOf(outline).join("L")}Z`);
}

function insideOf(outline) {
  const [path, pen] = [pathOf(outline), document.createElement("canvas").getContext("2d")];
  return (x, y) => pen.isPointInPath(path, x, y);
}
