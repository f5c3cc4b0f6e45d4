// Turns the text of the filter into tests of a row. A row has `labels`, `figures` and `text`, which holds no figure.

const RELATIONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
// A name, a relation and a number with its unit. A unit may stand apart, as in `10k tokens/s`.
const LIMIT = /([^\s<>=]*)\s*([<>]=?)\s*([^\s<>=]*)/;
const AMOUNT = /^([-+]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?)(\D*)$/i;

// Finds a word, but no number inside a longer one: 8 is in 1n8g, and not in 128, 80 or 0.8.
function finder(word) {
  const before = /^\d/.test(word) ? "(?<!\\d\\.?)" : "";
  const after = /\d$/.test(word) ? "(?!\\.?\\d)" : "";
  const pattern = new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "i");
  return (text) => pattern.test(text);
}

// Reads `1s` as 1000 for a figure in ms, as model/limit_units.py does. It is undefined where the unit does not fit.
function amountOf(text, units) {
  const [, digits, suffix] = text.match(AMOUNT) ?? [];
  if (digits === undefined || !Object.hasOwn(units.factors, suffix.toLowerCase())) return undefined;
  const number = Number(digits.replaceAll(",", ""));
  if (!suffix && Math.abs(number) > (units.most_bare ?? Infinity)) return undefined;
  return Number((number * units.factors[suffix.toLowerCase()]).toPrecision(15));
}

// Gives a row's figure, or its label that is a number, with the units that a limit on it may have.
function numberOf(row, name, vocabulary) {
  const figure = row.figures.get(name);
  if (figure?.value !== undefined) return figure;
  const value = amountOf(row.labels.get(name) ?? "", vocabulary.plainUnits);
  return value === undefined ? undefined : { value, units: vocabulary.plainUnits };
}

// Finds the name that shares most pairs of letters with a misspelt one, if they share a third.
function nearest(given, names) {
  const pairs = (name) => new Set([...name.slice(1)].map((letter, index) => name[index] + letter));
  const likeness = (name) => {
    const [own, others] = [pairs(given), pairs(name)];
    return [...own].filter((pair) => others.has(pair)).length / new Set([...own, ...others]).size;
  };
  return names.filter((name) => likeness(name) >= 1 / 3).sort((a, b) => likeness(b) - likeness(a))[0];
}

function unknownName(given, rows, vocabulary) {
  const namesOf = (row) => [...row.figures.keys(), ...row.labels.keys()].filter((name) => numberOf(row, name, vocabulary));
  const names = [...new Set(rows.flatMap(namesOf))];
  if (!given) return { fault: `A limit starts with a name, such as ${names[0]}.` };
  const offer = nearest(given.toLowerCase(), names);
  return { fault: `No figure is named ${given}.${offer ? "" : ` There are ${names.join(", ")}.`}`, given, offer };
}

// Reads one limit into its `name` and its `test`, or else its `fault`. `usesNext` says that its unit is the next word.
function readLimit(given, relation, amount, next, rows, vocabulary) {
  const name = vocabulary.names.get(given.toLowerCase()) ?? given;
  const everyUnits = [...new Set(rows.map((row) => numberOf(row, name, vocabulary)?.units))].filter(Boolean);
  if (!everyUnits.length) return unknownName(given, rows, vocabulary);
  const fits = (text) => everyUnits.some((units) => amountOf(text, units) !== undefined);
  const usesNext = /^\D/.test(next) && fits(amount + next);
  const text = usesNext ? amount + next : amount;
  if (!fits(text)) return { fault: `${given}${relation}${amount} cannot be read: ${name} ${everyUnits[0].advice}.` };
  const test = (row) => {
    const own = numberOf(row, name, vocabulary);
    return Boolean(own) && RELATIONS[relation](own.value, amountOf(text, own.units));
  };
  return { name, test, usesNext };
}

// A label's value is matched whole where any row has it whole, so that fp16 is not pure_fp16.
function labelTest(rows, name, value) {
  const isWhole = (row) => row.labels.get(name)?.toLowerCase() === value.toLowerCase();
  const isIn = finder(value);
  return rows.some(isWhole) ? isWhole : (row) => isIn(row.labels.get(name) ?? "");
}

// `labelNames` maps each way to say a label, such as batch and batch_size, to that label.
function wordTests(text, rows, labelNames) {
  const words = text.split(/[\s=·]+/).filter(Boolean);
  const nameOf = (length) => words.length > length && labelNames.get(words.slice(0, length).join(" ").toLowerCase());
  const tests = [];
  while (words.length) {
    const length = [2, 1].find(nameOf);
    if (length) {
      const name = nameOf(length);
      tests.push(labelTest(rows, name, words.splice(0, length + 1).at(-1)));
    } else {
      const isIn = finder(words.shift());
      tests.push((row) => isIn(row.text));
    }
  }
  return tests;
}

// Gives the filter's `limits`, and the `tests` that a row must pass. A limit that cannot be read lets no row pass.
function readFilter(text, rows, vocabulary) {
  const limits = [];
  let words = "";
  for (let match; (match = text.match(LIMIT)); ) {
    words += ` ${text.slice(0, match.index)}`;
    text = text.slice(match.index + match[0].length).trimStart();
    const [next] = text.match(/^[^\s<>=]+(?!\S|\s*[<>=])/) ?? [""];
    limits.push(readLimit(...match.slice(1), next, rows, vocabulary));
    if (limits.at(-1).usesNext) text = text.slice(next.length);
  }
  const ofLimits = limits.map((limit) => limit.test ?? (() => false));
  return { limits, tests: [...ofLimits, ...wordTests(`${words} ${text}`, rows, vocabulary.labelNames)] };
}

