// The words that tell some texts from the others, as _telling_words.py finds them for clusters.

const WORD = /[\p{L}\p{N}\p{M}]+(?:['_\u200c\u200d]+[\p{L}\p{N}\p{M}]+)*/gu;
const INVISIBLE = /[\xad\u2060\ufeff\u180e\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f]/g;

class TellingWords {
  words = [];
  ids = new Map(); // A word that cannot tell has -1.
  idsOfRow = new Map();

  constructor(map) {
    Object.assign(this, map.words, { texts: map.texts ?? map.labels });
    this.rows = map.shuffledRows.filter((row) => this.texts[row]);
    this.stopWords = new Set(map.words.stopWords);
    this.markup = new RegExp(map.words.markup, "g");
  }

  /** Return the words of the rows in a mask. The first call reads many texts, so it yields often. */
  *of(isChosen, limit) {
    const [counts, size] = yield* this.countWords(this.rows.filter((row) => isChosen[row]));
    const [others, nOthers] = yield* this.countWords(this.rows.filter((row) => !isChosen[row]));
    const scored = [];
    if (!nOthers) return [];
    counts.forEach((times, id) => {
      const [inside, outside] = [times / size, ((others[id] ?? 0) + 0.5) / (nOthers + 1)];
      if (times < Math.min(2, size) || inside < this.minRatio * outside) return;
      scored.push([inside * Math.log(inside / outside), this.words[id]]);
    });
    scored.sort(([a, first], [b, second]) => b - a || (first < second ? -1 : 1));
    return scored.slice(0, limit).map(([, word]) => word);
  }

  /** Read the texts that most selections will need, before the first one does. */
  *readAhead() {
    yield* this.countWords(this.rows);
    yield* this.countWords(this.rows.slice(this.maxTexts));
  }

  /** Count the texts that hold each word, among the first of the rows. */
  *countWords(rows) {
    const sample = [];
    for (const row of rows.slice(0, this.maxTexts)) {
      if (sample.push(this.idsIn(row)) % 200 === 0) yield;
    }
    const counts = new Int32Array(this.words.length);
    for (const ids of sample) for (const id of ids) counts[id]++;
    return [counts, sample.length];
  }

  idsIn(row) {
    if (!this.idsOfRow.has(row)) {
      const words = this.tokens?.[row] ?? this.split(this.texts[row]);
      const ids = new Set(words.map((word) => this.idOf(String(word))));
      ids.delete(-1);
      this.idsOfRow.set(row, [...ids]);
    }
    return this.idsOfRow.get(row);
  }

  split(whole) {
    const start = whole.slice(0, this.maxCharacters);
    const text = start.replace(this.markup, " ").replace(INVISIBLE, "");
    return text.toLowerCase().normalize("NFC").replaceAll("’", "'").match(WORD) ?? [];
  }

  idOf(word) {
    if (!this.ids.has(word)) {
      const forms = [word, word.split("'")[0], word.endsWith("n't") ? "not" : word];
      const isStop = forms.some((form) => this.stopWords.has(form));
      const isLetter = word.length === 1 && word.toUpperCase() !== word;
      const tells = !isStop && !isLetter && /\p{L}/u.test(word);
      this.ids.set(word, tells ? this.words.push(word) - 1 : -1);
    }
    return this.ids.get(word);
  }
}
