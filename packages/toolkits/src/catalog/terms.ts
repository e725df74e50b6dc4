import { stem } from 'porter2';

const WORD = /[\p{L}\p{M}]+|\p{N}+/gu;
const CAMEL_CASE_BOUNDARY = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
/** Scripts that put no space between words, or (Hangul) join particles to them. */
const UNSPACED = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
/** Accents and vowel points that writers often leave out. In other scripts a mark is part of the letter. */
const OPTIONAL_MARKS = /(?<=[\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}\p{sc=Arab}\p{sc=Hebr}])\p{M}{1,8}/gu;
const MAX_WORD_CHARS = 64;

const STOP_WORDS = new Set(
  `a about am an and any are as at be been but by can could did do does for from had has have he her his how i if in
  into is it its me my of on or our please s she should so some than that the their them then there these they this
  those to was we were what when where which who will with would you your`.split(/\s+/),
);

/** The terms of a text or a name, in order. Documents and queries both go through it. */
export function termsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize('NFC');
  return (plain.match(WORD) ?? []).flatMap((word) =>
    word.split(UNSPACED).flatMap((run, i) => (i % 2 === 1 ? pairsOf(run) : wordsOf(run))),
  );
}

function wordsOf(run: string): string[] {
  const parts = run.split(CAMEL_CASE_BOUNDARY);
  // The whole stays too, so that "github" finds GitHub.
  return (parts.length > 1 ? [...parts, run] : parts)
    .map((word) => word.slice(0, MAX_WORD_CHARS).toLowerCase())
    .filter((word) => word !== '' && !STOP_WORDS.has(word))
    .map((word) => (/^[a-z]+$/.test(word) ? stem(word) : word));
}

/** Neighbouring characters stand for words, which needs no dictionary. A Han character can be a word alone. */
function pairsOf(run: string): string[] {
  const letters = [...run];
  if (letters.length === 1) return letters;
  const pairs = letters.slice(1).map((letter, i) => letters[i] + letter);
  return [...pairs, ...letters.filter((letter) => /\p{sc=Han}/u.test(letter))];
}
