const QUANTITY = /^([+-]?\d*\.?\d*)(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;

/** The amount that a Kubernetes quantity such as `500m` or `2Gi` stands for, or NaN. */
export function parseQuantity(value: string | number): number {
  if (typeof value === 'number') return value;
  const match = QUANTITY.exec(value.trim());
  if (!match?.[0]) return NaN;
  const [, digits, binary, decimal, exponent] = match;
  const amount = Number(digits) || 0;
  if (binary) return amount * 1024 ** ('KMGTPE'.indexOf(binary.charAt(0)) + 1);
  return amount * 10 ** (decimal ? 3 * ('num kMGTPE'.indexOf(decimal) - 3) : Number(exponent ?? 0));
}

/** The server rounds resources up to thousandths. The margin absorbs the error of floating point. */
export function exceeds(a: string | number, b: string | number): boolean {
  return parseQuantity(a) * 1000 * (1 - 1e-12) > Math.ceil(parseQuantity(b) * 1000);
}
