// The legend: a button for each class, or the scale of the values.

const MAX_LISTED_CLASSES = 1000;

function swatch(color) {
  return color && element("span", { className: "swatch", style: `background: ${color}` });
}

/** An item of a list: a button with a name, and perhaps a colour and a count. */
function listItem(name, onclick, color, size) {
  const text = element("span", { className: "name", dir: "auto" }, name);
  const number = size && element("span", { className: "minor" }, count(size));
  return element("li", {}, element("button", { onclick }, swatch(color), text, number));
}

function drawLegend(legend, onChange) {
  const title = (otherwise) => element("h2", { dir: "auto" }, map.legendTitle || otherwise);
  if (valueRange) {
    const scale = element("div", { className: "scale" });
    scale.style.background = `linear-gradient(to right, ${VIRIDIS})`;
    const ends = valueRange.map((end) => element("span", {}, spell(end)));
    legend.append(title("Value"), scale, element("div", { className: "ends minor" }, ...ends));
  }
  if (!map.classes || map.classes.names.length > MAX_LISTED_CLASSES) return;

  const { names, colors, codes } = map.classes;
  const sizes = names.map(() => 0);
  for (const code of codes) sizes[code]++;
  const toggle = (code) => hiddenClasses.delete(code) || hiddenClasses.add(code);
  const isolate = (code) => {
    const wasAlone = hiddenClasses.size === names.length - 1 && !hiddenClasses.has(code);
    hiddenClasses.clear();
    if (!wasAlone) names.forEach((_, other) => other === code || hiddenClasses.add(other));
  };
  const press = (code) => (event) => {
    const isDouble = event.detail === 2;
    if (isDouble) toggle(code); // Undo the first click.
    (isDouble || event.shiftKey ? isolate : toggle)(code);
    showStates();
    onChange();
  };
  const items = names.map((name, code) => listItem(name, press(code), colors[code], sizes[code]));
  const showStates = () =>
    items.forEach((item, code) => item.firstChild.setAttribute("aria-pressed", !hiddenClasses.has(code)));
  // Not every browser tells a button that Shift was down when a key pressed it.
  const onkeydown = (event) => {
    if (!event.shiftKey || event.key !== "Enter") return;
    event.preventDefault();
    press(items.indexOf(event.target.parentNode))(event);
  };
  showStates();
  const hint = "Click to hide a class. With Shift, or a double click, to show it alone.";
  legend.append(title("Classes"), element("ul", { title: hint, onkeydown }, ...items));
}
