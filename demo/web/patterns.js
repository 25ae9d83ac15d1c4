// The patterns of Python's `regex` library, which a browser's Python lacks, as the browser's own.
// A form that is not known here is an error. patterns.py gives this the library's interface.

const WORD = String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}`,
  W = `[${WORD}]`;
const SETS = {
  d: "\\p{Nd}",
  D: "\\P{Nd}",
  s: "\\p{White_Space}",
  S: "\\P{White_Space}",
  w: W,
  W: `[^${WORD}]`,
};
const PLACES = {
  "^": "^",
  "\\A": "^",
  $: "(?=\\n?$)",
  "\\Z": "$",
  ".": "[^\\n]",
  "\\b": `(?:(?<=${W})(?!${W})|(?<!${W})(?=${W}))`,
  "\\B": `(?:(?<=${W})(?=${W})|(?<!${W})(?!${W}))`,
  // A letter with its marks. Unicode's rule has more cases, which only move where a very long word is cut.
  "\\X": String.raw`(?:[\s\S](?:\u200d\p{Extended_Pictographic}|[\p{M}\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d])*)`,
};
const CONTROLS = { t: 9, n: 10, v: 11, f: 12, r: 13 };
const DEEPEST = 8; // How often a group may hold itself, as nested braces do.

const literal = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;

/** A node is a function that writes its part of the pattern, given the direction and the groups so far. */
function parse(source, nestedSets) {
  const named = {},
    names = {},
    closed = [];
  let at = 0,
    count = 0;
  const take = (form) => {
    form.lastIndex = at;
    const found = form.exec(source);
    if (found) at = form.lastIndex;
    return found;
  };
  const refuse = () => {
    throw new SyntaxError(`patterns.js cannot read ${source.slice(at, at + 12)} in ${source}`);
  };

  function character() {
    const found = take(/\\(?:x(\w{2})|u(\w{4})|U(\w{8}))|\\([tnvfr])|\\([^a-zA-Z\d])|([^\\])/uy) ?? refuse();
    const digits = found[1] ?? found[2] ?? found[3];
    return found[5] ?? found[6] ?? String.fromCodePoint(digits ? parseInt(digits, 16) : CONTROLS[found[4]]);
  }

  function namedSet() {
    const [, short, sign, name] = take(/\\(?:([dsw])|(p)\{([\w=]+)\})/iy) ?? [];
    if (!name) return SETS[short];
    try {
      return new RegExp(`\\${sign}{${name}}`, "v").source;
    } catch {
      return `\\${sign}{Script=${name}}`;
    }
  }

  /** Only a recent browser can ignore case in a part of a pattern, so both cases are written out. */
  function range(first, last, anyCase) {
    const spellings = anyCase
      ? [first + last, (first + last).toLowerCase(), (first + last).toUpperCase()]
      : [first + last];
    const ends = [...new Set(spellings)].map((pair) => [...pair]).filter((pair) => pair.length === 2);
    return ends.map((pair) => pair.map(literal).join("-")).join("");
  }

  function set(anyCase) {
    const negation = take(/\^/y) ? "^" : "";
    let operands = "",
      members = "";
    do {
      const operator = nestedSets && members && take(/--|&&/y);
      if (operator) [operands, members] = [`${operands}[${members}]${operator[0]}`, ""];
      const inner = nestedSets && take(/\[/y) ? set(anyCase) : namedSet(),
        first = inner ? "" : character();
      members +=
        inner ?? range(first, take(nestedSets ? /-(?![-\]])/y : /-(?!\])/y) ? character() : first, anyCase);
    } while (!take(/\]/y));
    return `[${negation}${operands ? `${operands}[${members}]` : members}]`;
  }

  function group(anyCase) {
    const [, sign, name] = take(/\?(P=|&)(\w+)\)/y) ?? [];
    if (sign === "P=") return (to) => `(?:\\${to.groups.lastIndexOf(names[name])})`;
    if (sign === "&")
      return (to) => (to.depth < DEEPEST ? `(?:${named[name]({ ...to, depth: to.depth + 1 })})` : "(?!)");
    const [, kind, label] = take(/\?(?:(<?[=!]|[:>]|i:)|P?<(\w+)>)|(?!\?)/y) ?? refuse();
    const number = kind ? 0 : label ? (names[label] ??= ++count) : ++count;
    const inner = alternatives(anyCase || kind === "i:");
    take(/\)/y) ?? refuse();
    if (label) [named[label], closed[closed.length]] = [inner, label];
    if (number) return (to) => (to.groups.push(to.depth ? 0 : number), `(${inner(to)})`);
    if (kind === ">") return atomic(inner);
    if (kind.endsWith(":")) return (to) => `(?:${inner(to)})`;
    return (to) => `(?${kind}${inner({ ...to, backward: kind[0] === "<" })})`;
  }

  /** A look-around never gives back what it has matched. A reference to it then steps over that. */
  const atomic = (inner) => (to) => {
    const own = to.groups.push(0) - 1;
    return to.backward ? `(?:\\${own}(?<=(${inner(to)})))` : `(?:(?=(${inner(to)}))\\${own})`;
  };

  function atom(anyCase) {
    if (take(/\(/y)) return group(anyCase);
    const number = take(/\\([1-9])/y)?.[1];
    if (number) return (to) => `(?:\\${to.groups.lastIndexOf(+number)})`;
    let text = take(/\[/y) ? set(anyCase) : (PLACES[take(/[$^.]|\\[AZbBX]/y)?.[0]] ?? namedSet());
    if (!text) text = anyCase ? `[${range((text = character()), text, true)}]` : literal(character());
    return () => text;
  }

  function repeated(inner) {
    const [, times, manner] = take(/([*+?]|\{(?:\d+,?|,(?=\d))\d*\})([?+]?)/y) ?? [];
    if (!times) return inner;
    let node = (to) => `(?:${inner(to)})${times.replace("{,", "{0,")}${manner === "?" ? "?" : ""}`;
    // A browser's own `?` would pass over a group that matches nothing.
    if (times === "?") node = (to) => (manner === "?" ? `(?:|${inner(to)})` : `(?:${inner(to)}|)`);
    return manner === "+" ? atomic(node) : node;
  }

  function alternatives(anyCase) {
    const nodes = [];
    while (at < source.length && source[at] !== ")")
      nodes.push(take(/\|/y) ? () => "|" : repeated(atom(anyCase)));
    return (to) => nodes.map((node) => node(to)).join("");
  }

  const flags = take(/\(\?([ri]+)\)/y)?.[1] ?? "",
    write = alternatives(false);
  if (at < source.length) refuse();
  return { write, flags, names, closed, count };
}

/** Give the pattern's named groups in the order in which they close, and the function that finds it. */
export function compile(source, nestedSets, anyCase) {
  const { write, flags, names, closed, count } = parse(source, nestedSets),
    backward = flags.includes("r");
  // For each of the browser's groups, the number that it has in the source. The first two are the whole.
  const groups = [0, 0],
    body = write({ groups, backward, depth: 0 }),
    made = {};
  const options = `dv${anyCase || flags.includes("i") ? "i" : ""}`;

  // A browser matches a look-behind from right to left, as `(?r)` asks.
  function expression(mode, start = mode === "fullmatch" ? "^" : "") {
    if (backward) return new RegExp(`(?<=${start}(${body}))`, `${options}y`);
    return new RegExp(
      `(${body})${mode === "fullmatch" ? "$" : ""}`,
      options + (mode === "search" ? "g" : "y"),
    );
  }

  function spansAt(form, text, at) {
    form.lastIndex = at;
    return form.exec(text)?.indices;
  }

  /** No match starts before the unit `from`, which is the code point `position`. */
  function* matches(mode, text, from, position) {
    const bounded = `(?<=^[\\s\\S]{${position}${mode === "fullmatch" ? "" : ","}})`;
    const form =
      backward && from && mode === "fullmatch"
        ? expression(mode, bounded)
        : (made[mode] ??= expression(mode));
    for (let at = backward ? text.length : from; at >= from && at <= text.length;) {
      let spans = spansAt(form, text, at);
      if (spans?.[1][0] < from) spans = spansAt(expression(mode, bounded), text, at);
      const [start, end] = spans?.[1] ?? [at, at];
      if (spans) yield spans;
      if (mode !== "search" || !(spans || backward)) return;
      if (backward) at = start < end ? start : start - (text.codePointAt(start - 2) > 0xffff ? 2 : 1);
      else at = start < end ? end : end + (text.codePointAt(end) > 0xffff ? 2 : 1);
    }
  }

  /** The spans of each group in the first `most` matches, as JSON. They count code points, as Python does. */
  function find(mode, whole, position, most) {
    const places = /[\u{10000}-\u{10ffff}]/u.test(whole) ? unitPlaces(whole) : null;
    const from = places ? places.indexOf(position) : position,
      found = [];
    const place = (unit) => (places ? places[unit] : unit);
    for (const spans of matches(mode, whole, from, position)) {
      const own = Array(count + 1).fill([-1, -1]);
      groups.forEach((number, index) => {
        if (spans[index] && (number || index === 1)) own[number] = spans[index].map(place);
      });
      if (found.push(own) === most) break;
    }
    return found.length ? JSON.stringify(found) : "";
  }

  return [JSON.stringify(closed.map((name) => [name, names[name]])), find];
}

/** For each UTF-16 unit of the text, and for its end, how many code points come before. */
function unitPlaces(text) {
  return [...text, " "].flatMap((character, index) => Array(character.length).fill(index));
}
