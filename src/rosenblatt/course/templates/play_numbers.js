// Exact numbers: a fraction is { numerator, denominator }, both BigInts.
const LONGEST_NUMBER = 210, LARGEST_EXPONENT = 100;
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

// Reads 2, -0.5, 1e-3 or 1/3. It gives null for anything else.
function fractionOf(text) {
  if (text.length > LONGEST_NUMBER) return null;
  const ratio = /^([+-]?\d+)\/(0*[1-9]\d*)$/.exec(text);
  if (ratio) return { numerator: BigInt(ratio[1]), denominator: BigInt(ratio[2]) };
  const [, sign, whole, part = "", exponent = 0] = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  if (!(whole || part) || Math.abs(exponent) > LARGEST_EXPONENT || Math.abs(text) >= 10 ** LARGEST_EXPONENT) return null;
  const shift = BigInt(exponent - part.length), digits = BigInt(sign + whole + part);
  if (shift < 0n) return { numerator: digits, denominator: 10n ** -shift };
  return { numerator: digits * 10n ** shift, denominator: 1n };
}

function numberOf(text) {
  const { numerator, denominator } = fractionOf(text);
  return approximately(numerator, denominator);
}

// The least common denominator of numbers that are given as text.
const commonUnit = (texts) =>
  texts.map(fractionOf).reduce((unit, { denominator }) => (unit / gcd(unit, denominator)) * denominator, 1n);

const QUOTIENT_DIGITS = 20;

function approximately(numerator, denominator) {
  const shift = String(denominator).length + QUOTIENT_DIGITS; // either may be too large for a Number
  return Number(`${(numerator * 10n ** BigInt(shift)) / denominator}e-${shift}`);
}

// Writes a fraction as a decimal if that is exact, and else as a/b.
function exactly(numerator, denominator) {
  if (numerator < 0n) return `-${exactly(-numerator, denominator)}`;
  const common = gcd(numerator, denominator);
  const places = denominator.toString(2).length, shifted = numerator * 10n ** BigInt(places);
  if (shifted % denominator) return `${numerator / common}/${denominator / common}`;
  const digits = String(shifted / denominator).padStart(places + 1, "0");
  return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, "");
}
