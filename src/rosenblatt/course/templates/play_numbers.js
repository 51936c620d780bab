// Exact numbers: a fraction is a pair of whole numbers of any size, above and below.
const LONGEST_NUMBER = 210, LARGEST_EXPONENT = 100;
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

// Reads 2, -0.5, 1e-3 or 1/3. It gives null for anything else.
function fractionOf(text) {
  if (text.length > LONGEST_NUMBER) return null;
  const ratio = /^([+-]?\d+)\/(0*[1-9]\d*)$/.exec(text);
  if (ratio) return { above: BigInt(ratio[1]), below: BigInt(ratio[2]) };
  const [, sign, whole, part = "", exponent = 0] = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  if (!(whole || part) || Math.abs(exponent) > LARGEST_EXPONENT || Math.abs(text) >= 10 ** LARGEST_EXPONENT) return null;
  const shift = BigInt(exponent - part.length), digits = BigInt(sign + whole + part);
  return shift < 0n ? { above: digits, below: 10n ** -shift } : { above: digits * 10n ** shift, below: 1n };
}

function numberOf(text) {
  const { above, below } = fractionOf(text);
  return approximately(above, below);
}

// The least whole number that all these fractions go into.
const commonUnit = (texts) => texts.map(fractionOf).reduce((unit, { below }) => (unit / gcd(unit, below)) * below, 1n);

const QUOTIENT_DIGITS = 20;

function approximately(above, below) {
  const shift = String(below).length + QUOTIENT_DIGITS; // either may be too large for a Number
  return Number(`${(above * 10n ** BigInt(shift)) / below}e-${shift}`);
}

// As a decimal if one is exact, and else as a fraction.
function exactly(above, below) {
  if (above < 0n) return `-${exactly(-above, below)}`;
  const common = gcd(above, below);
  const places = below.toString(2).length, shifted = above * 10n ** BigInt(places);
  if (shifted % below) return `${above / common}/${below / common}`;
  const digits = String(shifted / below).padStart(places + 1, "0");
  return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, "");
}
