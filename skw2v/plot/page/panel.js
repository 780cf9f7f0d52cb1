// The panel beside the map: its clusters, the rows that are selected, or one point in full.

const ROWS_AT_ONCE = 50;
const N_TELLING_WORDS = 12;

class Panel {
  /** `actions` has selectCluster(depth, cluster), read(row), search(word), back() and clear(). */
  constructor(section, actions) {
    Object.assign(this, { section, actions });
    const texts = map.texts ?? (map.words && map.labels);
    this.tellingWords = texts && new TellingWords(texts, map.words);
  }

  fill(...children) {
    clearTimeout(this.counting);
    const hadFocus = this.section.contains(document.activeElement);
    this.section.replaceChildren(...children.filter(Boolean));
    this.section.scrollTop = 0;
    if (hadFocus) this.section.focus();
  }

  showOverview() {
    const clusters = this.clusterList(0, allRows);
    const hint = "Click a point to read it. Select a region to list its points and save them.";
    this.fill(
      clusters && element("h2", {}, "Clusters"),
      clusters,
      element("p", { className: "minor" }, hint),
    );
  }

  /** List the rows. `depth` is the level of the clusters to offer within them. */
  showRows({ rows, title, depth }) {
    const words = element("div", { id: "words" });
    const list = element("ul", { id: "rows" });
    const more = button("Show more", () => extend().firstChild.focus());
    const extend = () => {
      const items = rows
        .slice(list.children.length, list.children.length + ROWS_AT_ONCE)
        .map((row) => listItem(shorten(nameOf(row), 200), () => this.actions.read(row), classColor(row)));
      list.append(...items);
      more.hidden = list.children.length === rows.length;
      return items[0];
    };
    extend();
    const parts = depth && this.clusterList(depth, rows);
    const hasParts = parts && parts.children.length > 1;
    this.fill(
      element("h2", { dir: "auto" }, title),
      element("div", { className: "minor" }, countPoints(rows.length)),
      element(
        "div",
        { className: "actions" },
        rows.length && button("Save as CSV", () => saveRows(rows)),
        button("Clear", this.actions.clear),
      ),
      words,
      hasParts && element("h3", {}, "Clusters within it"),
      hasParts && parts,
      rows.length && element("h3", {}, map.texts ? "Texts" : "Points"),
      list,
      more,
    );
    // The first count reads many texts, so it waits for a pause in the typing.
    if (this.tellingWords) this.counting = setTimeout(() => this.showWords(words, rows), 250);
  }

  showWords(box, rows) {
    const words = this.tellingWords.of(rows, N_TELLING_WORDS);
    if (words.length) box.before(element("h3", {}, "Telling words"));
    box.append(...words.map((word) => button(word, () => this.actions.search(word))));
  }

  showPoint(row, hasList) {
    const names = new Set(map.clusters.map((level) => level.names[clusterOf(level, row)]));
    const entries = [
      ...fields.map(([name, cellOf]) => [name, cellOf(row)]),
      ["in clusters", [...names].filter(Boolean).join("\n")],
    ].filter(([, cell], place) => cell || place < fields.length);
    this.fill(
      element(
        "div",
        { className: "actions" },
        hasList && button("Back to the list", this.actions.back),
        button("Clear", this.actions.clear),
      ),
      element("div", { className: "minor" }, `row ${row}`),
      map.labels?.[row] && element("p", { id: "label", dir: "auto" }, element("strong", {}, map.labels[row])),
      map.texts?.[row] && element("p", { id: "text", dir: "auto" }, map.texts[row]),
      element(
        "dl",
        {},
        ...entries.flatMap(([name, cell]) => [element("dt", { dir: "auto" }, name), element("dd", {}, cell)]),
      ),
    );
  }

  clusterList(depth, rows) {
    const level = map.clusters[depth];
    if (!level) return null;
    const sizes = level.names.map(() => 0);
    for (const row of rows) sizes[clusterOf(level, row)] += isShown(row);
    const items = level.names.map((name, cluster) => {
      const select = () => this.actions.selectCluster(depth, cluster);
      return sizes[cluster] && listItem(name || "(no name)", select, null, sizes[cluster]);
    });
    return element("ul", { id: "clusters" }, ...items);
  }
}

function button(text, onclick) {
  return element("button", { onclick, dir: "auto" }, text);
}

/** Say what a point is, beside the pointer and within the map. */
function showTooltip(tooltip, row, x, y) {
  tooltip.hidden = row === undefined;
  if (tooltip.hidden) return;
  const line = (text, className) => text && element("div", { dir: "auto", className }, text);
  const lines = [
    line(shorten(map.labels?.[row] ?? "", 3000), "label"),
    line(shorten(map.texts?.[row] ?? "", 600), "text"),
    line(map.values ? spell(map.values[row]) || "(missing)" : className(row), "minor"),
  ].filter(Boolean);
  tooltip.replaceChildren(...(lines.length ? lines : [`row ${row}`]));
  tooltip.classList.toggle("long", tooltip.textContent.length > 1000);
  const place = (at, length, whole) =>
    at + 14 + length <= whole ? at + 14 : Math.max(0, at - 14 - length);
  const { clientWidth, clientHeight } = tooltip.parentNode;
  tooltip.style.left = `${place(x, tooltip.offsetWidth, clientWidth)}px`;
  tooltip.style.top = `${place(y, tooltip.offsetHeight, clientHeight)}px`;
}
