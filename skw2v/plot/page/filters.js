// The choice of colours, each column's filter, and the bar of what narrows the map. The legend is
// the filter of the column that colours it.

const MAX_LISTED_CATEGORIES = 1000;
const N_COMMONEST = 100;

function filtersView(map, act) {
  const menu = byId("color");
  menu.append(...map.columns.map(({ name }, at) => new Option(shorten(name, 60), at)));
  menu.onchange = () => act("colorBy", menu.value ? Number(menu.value) : null);

  const filterOf = (at, isLegend) =>
    (map.columns[at].isScale ? rangeFilter : categoryFilter)(map, at, act, isLegend);
  const legendOf = remembered((at) => {
    const legend = at === null ? null : filterOf(at, true);
    const k = map.neighbors.length / map.allRows.length;
    const note = `The share of a point's ${k} nearest in the data that are its nearest on the map too.`;
    refill(byId("legend"), [
      map.columns[at]?.role === "preservation" && minor(note, "p"),
      ...(legend?.parts ?? []),
    ]);
    return legend;
  });
  const folders = map.columns.map(({ name }, at) => {
    const summary = element("summary", {}, usersText(shorten(name, 200), "name"), minor(""));
    const details = element("details", { ontoggle: () => act("unfold", at, details.open) }, summary);
    const open = remembered(() => {
      const filter = filterOf(at, false);
      details.append(...filter.parts);
      return filter;
    });
    return { details, note: summary.lastChild, open };
  });
  byId("filters").append(...folders.map(({ details }) => details));

  const draw = remembered((selection, colorBy, unfolded) => {
    menu.value = colorBy ?? "";
    legendOf(colorBy)?.draw(selection);
    folders.forEach(({ details, note, open }, at) => {
      const [column, filter] = [map.columns[at], selection.filters[at]];
      // The panel lists the clusters already.
      details.hidden = at === colorBy || (column.role === "cluster" && !filter && !unfolded.includes(at));
      note.textContent = filter ? describeFilter(column, filter) : "";
      if (unfolded.includes(at) && !details.hidden) open().draw(selection);
    });
    byId("filters").hidden = folders.every(({ details }) => details.hidden);
  });
  return (state) => draw(selectionOf(map, state), state.colorBy, state.unfolded);
}

function categoryFilter(map, at, act, isLegend) {
  const column = map.columns[at];
  const sizes = tally(column, map.allRows);
  let codes = [...sizes.keys()].filter((code) => sizes[code]);
  const nCodes = codes.length;
  if (nCodes > MAX_LISTED_CATEGORIES) codes = codes.sort((a, b) => sizes[b] - sizes[a]).slice(0, N_COMMONEST);

  const items = codes.map((code) => {
    const press = (event) => {
      const isDouble = event.detail === 2;
      if (isDouble) act("toggleCategory", at, code); // Undo the first click.
      act(isDouble || event.shiftKey ? "isolateCategory" : "toggleCategory", at, code);
    };
    const mark = isLegend ? swatch(column.colors[code]) : element("span", { className: "tick" });
    const item = listItem(shorten(nameOfCode(column, code), 200), press, mark, minor(""));
    // Not every browser tells a button that Shift was down when a key pressed it.
    item.onkeydown = (event) => {
      if (!event.shiftKey || event.key !== "Enter") return;
      event.preventDefault();
      press(event);
    };
    // Keys have Shift and Enter for this, so it is no second stop for Tab.
    item.append(
      Object.assign(
        button("only", () => act("isolateCategory", at, code), "link"),
        { tabIndex: -1 },
      ),
    );
    return item;
  });
  const title = "Click to hide or show. With Shift, or a double click, to show one alone.";
  const more =
    nCodes > codes.length && minor(`The commonest of ${count(nCodes)}. Search for the others.`, "p");
  const draw = (selection) => {
    const [counts, passing] = [countsOf(map, selection, at), passingCodes(column, selection.filters[at])];
    items.forEach(({ firstChild }, place) => {
      firstChild.setAttribute("aria-pressed", passing[codes[place]]);
      firstChild.lastChild.textContent = count(counts[codes[place]]);
    });
  };
  return { parts: [element("ul", { className: "categories", title }, ...items), more].filter(Boolean), draw };
}

function rangeFilter(map, at, act, isLegend) {
  const column = map.columns[at];
  const [isDate, nSteps] = [column.kind === "date", stepsTo(column, column.high)];
  const type = !isDate ? "number" : column.step === DAY ? "date" : "datetime-local";
  const ends = ["low", "high"].map((end, side) => {
    const ariaLabel = `${column.name}, ${side ? "up to" : "from"}`;
    const slider = element("input", { type: "range", min: 0, max: nSteps, ariaLabel });
    const field = element("input", { type, ariaLabel, className: end });
    if (!isDate) field.step = "any";
    slider.oninput = () => {
      const [other, steps] = [ends[1 - side].slider.valueAsNumber, slider.valueAsNumber];
      const held = side ? Math.max(steps, other) : Math.min(steps, other);
      act("setEnd", at, end, held === side * nSteps ? NaN : valueAt(column, held));
    };
    field.oninput = () => act("setEnd", at, end, field.valueAsNumber);
    return { end, side, slider, field };
  });
  const bars = element("div", { className: "bars", ariaHidden: "true" });
  const track = element("div", { className: "track" }, ...ends.map(({ slider }) => slider));
  if (isLegend) track.style.setProperty("--scale", `linear-gradient(to right, ${VIRIDIS})`);
  const fields = element("div", { className: `ends ${type}` }, ends[0].field, minor("to"), ends[1].field);
  const mark = isLegend ? swatch(readColor(map.missingColor)) : element("span", { className: "tick" });
  const missing =
    column.isMissing.includes(true) && listItem("(missing)", () => act("toggleMissing", at), mark, minor(""));

  const draw = (selection) => {
    const [counts, filter] = [countsOf(map, selection, at), selection.filters[at]];
    const heights = histogram(column, counts);
    const tallest = Math.max(...heights.map(({ density }) => density));
    const barOf = ({ density, steps, from, to }) => {
      const isOut = to < (filter?.low ?? -Infinity) || from > (filter?.high ?? Infinity);
      const color = isLegend ? `background: ${cssColor(scaleColor(shareOf(column, (from + to) / 2)))}` : "";
      const style = `flex: ${steps}; height: ${density && Math.max(4, (100 * density) / tallest)}%; ${color}`;
      return element("span", { className: isOut ? "out" : "", style });
    };
    bars.replaceChildren(...heights.map(barOf));
    for (const { end, side, slider, field } of ends) {
      const value = filter?.[end] ?? valueAt(column, side * nSteps);
      slider.value = stepsTo(column, value);
      slider.ariaValueText = spellValue(column, value);
      // Where the two meet at the right, only the lower one can move.
      slider.style.zIndex = Number(!side && slider.valueAsNumber > nSteps / 2);
      // What is being typed stays as it is.
      field.onblur = () => (field.valueAsNumber = value);
      if (field !== document.activeElement) field.onblur();
    }
    if (!missing) return;
    missing.firstChild.setAttribute("aria-pressed", filter?.keepsMissing ?? true);
    const size = counts.reduce((sum, each, code) => sum + each * column.isMissing[code], 0);
    missing.firstChild.lastChild.textContent = count(size);
  };
  const list = missing && element("ul", { className: "categories" }, missing);
  return { parts: [element("div", { className: "range" }, bars, track, fields), list].filter(Boolean), draw };
}

/** A button for each thing that narrows the map, which takes it away, and one for all of them. */
function activeView(map, act) {
  const chip = (name, text, ...action) => {
    const made = button("", () => act(...action), "chip");
    made.append(name ? usersText(`${shorten(name, 24)} `, "minor") : "", usersText(shorten(text, 40)));
    return Object.assign(made, { title: "Remove" });
  };
  const draw = remembered(({ filters, region, matches, isNarrowed }, query) => {
    const chips = [
      isNarrowed &&
        Object.assign(
          button("Clear all", () => act("clear"), "primary"),
          { id: "clear" },
        ),
      ...Object.entries(filters).map(([at, filter]) =>
        chip(map.columns[at].name, describeFilter(map.columns[at], filter), "dropFilter", Number(at)),
      ),
      region && chip("", region.title, "dropRegion"),
      matches && chip("search", query, "search", ""),
    ];
    refill(byId("active"), chips, byId("map"));
  });
  return (state) => draw(selectionOf(map, state), state.query);
}
