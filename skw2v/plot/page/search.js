// Finding points by what someone types, whatever its case, accents, quotes and spaces.

// Accents, the vowel marks of Hebrew and Arabic, and signs that are not seen. Other scripts' marks
// are part of their spelling.
const IGNORED = /[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0640\u0670\p{Cf}\ufe0f]/gu;
const TYPED_AS = {
  ...{ "‘": "'", "’": "'", ʼ: "'", "“": '"', "”": '"', "„": '"', "‐": "-", "–": "-", "—": "-", "−": "-" },
  ...{ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" },
};
const RETYPED = new RegExp(`[${Object.keys(TYPED_AS).join("")}]`, "g");

function fold(text) {
  const plain = /[^\0-\x7f]/.test(text)
    ? text
        .normalize("NFKD")
        .toLowerCase()
        .replace(IGNORED, "")
        .replace(RETYPED, (sign) => TYPED_AS[sign])
        .normalize("NFC")
    : text.toLowerCase();
  return plain.replace(/\s\s+|[^\S ]/g, " ");
}

/**
 * Split a query into its terms: words, or phrases in quotes. One that nothing follows is still
 * being typed, and may be the start of a word.
 */
function termsOf(query) {
  const typed = fold(query.replace(/…\s*$/, "")); // A label may be copied as it is shown, cut.
  return [...typed.matchAll(/"([^"]+)("?)|(\S+?)([,;]*)(?= |$)/g)]
    .map(({ 0: whole, 1: phrase, 2: quote, 3: word, 4: comma, index }) => ({
      text: (phrase ?? word).trim(),
      isOpen: index + whole.length === typed.length && !quote && !comma && !whole.endsWith(" "),
    }))
    .filter(({ text }) => text);
}

/** Add a whole word, or a phrase, to a query. */
function withTerm(query, term) {
  return `${query.trim()} ${/\s/.test(term) ? `"${term}"` : term} `.trimStart();
}

const [ABSENT, AS_START, AS_WORD] = [0, 1, 2];

/** Give a function that tells how a text has the term. Scripts without spaces have no word ends. */
function matcher({ text: term, isOpen }, unspaced) {
  const letter = `(?!${unspaced})[\\p{L}\\p{N}\\p{M}]`;
  const [starts, ends] = [new RegExp(`^${letter}`, "u"), new RegExp(`${letter}$`, "u")];
  const [hasStart, hasEnd] = [starts.test(term), ends.test(term)];
  return (text) => {
    let best = ABSENT;
    for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + 1)) {
      const end = at + term.length; // A letter may take two code units.
      if (hasStart && ends.test(text.slice(Math.max(0, at - 2), at))) continue;
      if (!hasEnd || !starts.test(text.slice(end, end + 2))) return AS_WORD;
      if (isOpen) best = AS_START;
    }
    return best;
  };
}

const searchedFields = remembered((map) =>
  [
    ...[map.labels, map.texts].filter(Boolean).map((cells) => ({ cells, codes: map.allRows })),
    ...map.columns.filter(({ role }) => role === "given"),
  ].map(({ cells, codes }) => ({ cells: cells.map((cell) => fold(cell ?? "").trim()), codes })),
);

/**
 * Give the rows that have every term, or null for an empty query. The one that the query names is
 * first, and those in which the last term only starts a word are last: `isWhole` marks the others.
 */
const findMatches = remembered((map, query) => {
  const terms = termsOf(query);
  if (!terms.length) return null;
  const fields = searchedFields(map);
  const found = new Uint8Array(map.allRows.length).fill(AS_WORD);
  for (const term of terms) {
    const match = matcher(term, map.unspaced);
    const ofCells = fields.map(({ cells }) => cells.map(match));
    for (const row of map.allRows) {
      const best = fields.reduce((most, { codes }, at) => Math.max(most, ofCells[at][codes[row]]), ABSENT);
      found[row] = Math.min(found[row], best);
    }
  }
  const phrase = terms.map(({ text }) => text).join(" ");
  const [equal, inOrder, whole, starting, others] = [[], [], [], [], []];
  for (const row of map.allRows.filter((each) => found[each])) {
    const own = fields[0].cells[fields[0].codes[row]];
    if (found[row] === AS_START) (own.startsWith(phrase) ? starting : others).push(row);
    else (own === phrase ? equal : own.includes(phrase) ? inOrder : whole).push(row);
  }
  return {
    rows: equal.concat(inOrder, whole, starting, others),
    isWhole: found.map((how) => how === AS_WORD),
  };
});
