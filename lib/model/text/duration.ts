export const DURATION = /^(\d+(\.\d+)?(ms|s|m|h))+$/;
const SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600 };

export function toSeconds(duration: string): number {
  return [...duration.matchAll(/([\d.]+)([a-z]+)/g)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (SECONDS[unit] ?? 0),
    0,
  );
}

export function formatSeconds(seconds: number): string {
  const whole = Math.ceil(seconds);
  const parts = Object.entries({ h: Math.floor(whole / 3600), m: Math.floor(whole / 60) % 60, s: whole % 60 });
  return parts.flatMap(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : [])).join('') || '0s';
}
