// Turns the text of the filter into tests of a row. A row has `labels`, `figures` and `text`, which holds no figure.

const RELATIONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const LIMIT = /([^\s<>=]+)\s*([<>]=?)\s*([-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]?\d+)?)(%?)/gi;

// Finds a word, but no number inside a longer one: 8 is in 1n8g, and not in 128, 80 or 0.8.
function finder(word) {
  const before = /^\d/.test(word) ? "(?<!\\d\\.?)" : "";
  const after = /\d$/.test(word) ? "(?!\\.?\\d)" : "";
  const pattern = new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "i");
  return (text) => pattern.test(text);
}

function numberOf(row, name) {
  return row.figures.get(name)?.value ?? Number(row.labels.get(name));
}

function limitsIn(text) {
  return [...text.matchAll(LIMIT)].map(([, given, relation, digits, percent]) => {
    const name = given === "throughput_median" ? "throughput" : given;
    const limit = Number(digits.replaceAll(",", "")) / (percent ? 100 : 1);
    return { name, test: (row) => RELATIONS[relation](numberOf(row, name), limit) };
  });
}

// A label's value is matched whole where any row has it whole, so that fp16 is not pure_fp16.
function labelTest(rows, name, value) {
  const isWhole = (row) => row.labels.get(name)?.toLowerCase() === value.toLowerCase();
  const isIn = finder(value);
  return rows.some(isWhole) ? isWhole : (row) => isIn(row.labels.get(name) ?? "");
}

// `labelNames` maps each way to say a label, such as batch and batch_size, to that label.
function wordTests(text, rows, labelNames) {
  const words = text.replace(LIMIT, " ").split(/[\s=·]+/).filter(Boolean);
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

