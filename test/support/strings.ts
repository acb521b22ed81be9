import fc from 'fast-check';

export const SEED = 20261225;

/** Text that some layer between TypeScript and the cluster is known to misread. */
export const AWKWARD = [
  ...[
    '${x}',
    '$${x}',
    '${A:-${B}}',
    '%{if x}',
    '%%{x}',
    '{{ x }}',
    '$',
    '$$',
    '<no value>',
    '$(X)',
    '\\',
    '\\u0041',
    '"',
    "'",
  ],
  ...[
    'on',
    'off',
    'y',
    'N',
    'yes',
    'True',
    'null',
    'Null',
    '~',
    '',
    ' ',
    '=',
    '<<',
    '-',
    '- a',
    '---',
    '...',
    '# x',
    'a: b',
    'a #b',
  ],
  ...[
    '0755',
    '0o755',
    '0O7',
    '0x1F',
    '0X1F',
    '0b1',
    '1_000',
    '1_0.5',
    '1e3',
    '1E+3',
    '.5',
    '5.',
    '+1',
    '-0',
    '.inf',
    '.NaN',
    '1:20',
    '08',
  ],
  ...[
    '2031-01-02',
    '2031-1-2',
    '2031-01-02T03:04:05Z',
    '2031-1-2 3:4:5',
    '!tag',
    '&a',
    '*a',
    '@x',
    '`x',
    '|',
    '>',
    '[a]',
    '{a}',
    '? a',
  ],
  ...[
    'e\u0301',
    '\u212b',
    '\u1100\u1161',
    '\u{1f600}',
    '\ufeff',
    '\u0085',
    '\u00a0',
    '\u2028',
    '\u007f',
    '\0',
    '\t',
    '\r\n',
    '\n',
    '\n\n',
    ' a\n',
    'a\n ',
    '\ta\nb',
  ],
];

/** Any well-formed string, with the awkward ones likely, alone and in combination. */
export const anyString = fc.oneof(
  fc.constantFrom(...AWKWARD),
  fc.string({ unit: 'binary', maxLength: 12 }),
  fc.string({ unit: fc.constantFrom(...'0123456789+-_.:eExXoObBT '), maxLength: 7 }),
  fc
    .array(fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ maxLength: 3 })), { maxLength: 5 })
    .map((parts) => parts.join('')),
);

export const sampleStrings = (count: number) => [...AWKWARD, ...fc.sample(anyString, { numRuns: count, seed: SEED })];

/** Synth refuses the other characters in Git, because kustomize and Helm cannot carry them. */
export const isCommittable = (text: string) => !/[\x7f-\x9f\ufffe\uffff]/.test(text);
