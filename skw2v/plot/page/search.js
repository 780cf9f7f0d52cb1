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
  return plain.replace(/\s\s+|[^\S ]/g, " ").trim();
}

let folded;

/** Give the rows that hold the query. Those that it names come first, then those it starts. */
function find(typed) {
  const query = fold(typed.replace(/…\s*$/, "")); // A label may be copied as it is shown, cut.
  if (!query) return null;
  const [own, ...others] = [map.labels, map.texts].filter(Boolean);
  folded ??= {
    own: own?.map(fold),
    others: [...others, ...map.columns.map(([, cells]) => cells)].map((cells) => cells.map(fold)),
    classes: map.classes?.names.map(fold),
  };
  const inClass = folded.classes?.map((name) => name.includes(query));
  const [equal, starting, holding, elsewhere] = [[], [], [], []];
  for (const row of allRows) {
    if (!isShown(row)) continue;
    const at = folded.own?.[row].indexOf(query) ?? -1;
    if (at > 0) holding.push(row);
    else if (at === 0) (folded.own[row] === query ? equal : starting).push(row);
    else if (inClass?.[map.classes.codes[row]]) elsewhere.push(row);
    else if (folded.others.some((cells) => cells[row].includes(query))) elsewhere.push(row);
  }
  return equal.concat(starting, holding, elsewhere);
}
