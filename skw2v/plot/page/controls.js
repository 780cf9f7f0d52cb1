// Turning what keys, the mouse and fingers do on the map into actions.

const KEY_STEP = 60;
const ZOOM_STEP = 1.5;
const CLICK_SLACK = 5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function addControls(area, act, getState) {
  const position = (event) => {
    const { left, top } = area.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const pointers = new Map();
  let start; // Where a press began, for as long as it may be a click.

  area.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key]?.map((side) => side * KEY_STEP);
    if (step) act(event.shiftKey ? "pan" : "drag", ...step);
    else if (event.key === "+" || event.key === "=") act("zoom", ZOOM_STEP);
    else if (event.key === "-") act("zoom", 1 / ZOOM_STEP);
    else if (event.key === "0" || event.key === "Home") act("showAll");
    else if (event.key === "Enter") act("selectView");
    else return;
    event.preventDefault();
  });
  area.addEventListener("dblclick", () => act("showAll"));
  area.addEventListener("pointerleave", () => act("hover"));
  area.addEventListener("contextmenu", (event) => event.preventDefault());
  const zoom = (event) => {
    event.preventDefault();
    // A wheel may count in lines, and a pinch on a touchpad comes as small turns with Ctrl.
    const pixels = event.deltaY * (event.deltaMode ? 40 : event.ctrlKey ? 5 : 1);
    act("zoom", ZOOM_STEP ** clamp(-pixels / 200, -1, 1), ...position(event));
  };
  area.addEventListener("wheel", zoom, { passive: false });
  // A tap would also click whatever it has just opened under the finger.
  area.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());

  area.addEventListener("pointerdown", (event) => {
    const at = position(event);
    pointers.set(event.pointerId, at);
    start = pointers.size === 1 && !event.button ? at : null;
    area.setPointerCapture(event.pointerId);
    area.focus({ focusVisible: false, preventScroll: true });
    act("hover");
    act("trace", start && (event.shiftKey || getState().isDrawing) ? [at] : null);
  });

  area.addEventListener("pointermove", (event) => {
    const [at, before] = [position(event), pointers.get(event.pointerId)];
    if (!before) return act("hover", ...at);
    if (start && Math.hypot(at[0] - start[0], at[1] - start[1]) <= CLICK_SLACK) return;
    start = null;
    pointers.set(event.pointerId, at);
    const [right, down] = [at[0] - before[0], at[1] - before[1]];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    const { outline } = getState();
    if (outline) {
      act("trace", [...outline, at]);
    } else if (other) {
      const gap = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      act("pan", right / 2, down / 2);
      act("zoom", gap(at) / gap(before), (at[0] + other[0]) / 2, (at[1] + other[1]) / 2);
    } else {
      act(event.ctrlKey || event.buttons > 1 ? "pan" : "drag", right, down);
    }
  });

  const release = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (event.type === "pointercancel") act("trace", null);
    else if (start) act("tap", ...start, event.pointerType === "touch" ? 24 : 12);
    else if (getState().outline) act("enclose");
  };
  area.addEventListener("pointerup", release);
  area.addEventListener("pointercancel", release);
}
