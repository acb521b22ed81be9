import { DNS_LABEL, DNS_NAME } from '../../../model/text/names';
import { isAddress, isCidr } from '../formats';
import { parseQuantity } from '../quantity';
import type { Constraint } from './rule';

export interface TextConstraint extends Constraint {
  readonly accepts: (text: string) => boolean;
}

export const text = (expects: string, accepts: (text: string) => boolean): TextConstraint => ({ expects, accepts });
export const matching = (expects: string, pattern: RegExp): TextConstraint =>
  text(expects, (value) => pattern.test(value));

/** For a field in which the server does tell "" or 0 from an absent value. */
export const evenIfZero = (constraint: Constraint): Constraint => ({ ...constraint, judgesZero: true });

export const oneOf = (...options: string[]): TextConstraint =>
  text(`one of ${options.join(', ')}`, (value) => options.includes(value));

export const between = (least: number, most: number): Constraint => ({
  expects: `a number from ${least} to ${most}`,
  accepts: (value: number) => value >= least && value <= most,
});

export const nonEmpty = evenIfZero(text('a value that is not empty', (value) => value !== ''));
export const nonNegative: Constraint = { expects: 'zero or more', accepts: (value: number) => value >= 0 };
export const positive = evenIfZero({ expects: '1 or more', accepts: (value: number) => value > 0 });
export const unixId = between(0, 2 ** 31 - 1);
export const port = between(1, 65535);
export const amount: Constraint = {
  expects: 'a quantity of zero or more',
  accepts: (value: string | number) => parseQuantity(value) >= 0,
};

export const dnsLabel = matching('at most 63 lowercase letters, digits and inner hyphens', DNS_LABEL);
export const dnsName = matching('at most 253 lowercase letters, digits, inner hyphens and dots', DNS_NAME);
export const hostPattern = text('a lowercase host name, which may start with "*."', (value) =>
  DNS_NAME.test(value.replace(/^\*\./, '')),
);
export const address = text('an IP address', isAddress);
export const cidr = text('a range such as 10.0.0.0/24', isCidr);

const WORD = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export const labelValue = text(
  'at most 63 letters, digits and inner "-", "_" or "."',
  (value) => value === '' || WORD.test(value),
);
export const qualifiedName = text(`${labelValue.expects}, after an optional prefix such as example.com/`, (value) => {
  const slash = value.indexOf('/');
  return slash < 0 ? WORD.test(value) : DNS_NAME.test(value.slice(0, slash)) && WORD.test(value.slice(slash + 1));
});
export const anyCaseQualifiedName = text(qualifiedName.expects, (value) => qualifiedName.accepts(value.toLowerCase()));

export const pathSegment = matching('a name without "/" or "%", other than "." and ".."', /^(?!\.\.?$)[^/%]*$/);
export const dataKey = matching(
  'at most 253 letters, digits, "-", "_" and ".", not starting with ".."',
  /^(?!\.$|\.\.)[\w.-]{1,253}$/,
);
export const noBacksteps = text('a path without ".."', (value) => !value.split('/').includes('..'));
export const relativePath = text(
  'a relative path without ".."',
  (value) => !value.startsWith('/') && noBacksteps.accepts(value),
);

export const portName = matching(
  'at most 15 lowercase letters, digits and single inner hyphens, with at least one letter',
  /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
);
export const portOrName: Constraint = {
  expects: `a number from 1 to 65535, or a port's name of ${portName.expects}`,
  accepts: (value: string | number) => (typeof value === 'string' ? portName : port).accepts(value as never),
};

const countOrShare = (expects: string, most: number): Constraint =>
  evenIfZero({
    expects,
    accepts: (value: string | number) =>
      typeof value === 'number' ? value >= 0 : /^\d+%$/.test(value) && parseInt(value) <= most,
  });
export const countOrPercent = countOrShare('a count, or a percentage such as "25%"', Infinity);
export const countOrPercentOfAll = countOrShare('a count, or a percentage up to "100%"', 100);
