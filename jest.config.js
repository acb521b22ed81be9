const common = {
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
  moduleNameMapper: { '^keelson$': '<rootDir>/lib', '^keelson/(.*)$': '<rootDir>/lib/$1' },
  roots: ['<rootDir>/test'],
};

module.exports = {
  // Lab tests wait for real programs. Each wait has its own, shorter limit with a message.
  testTimeout: 600_000,
  maxWorkers: 2,
  testSequencer: '<rootDir>/test/lab/sequencer.js',
  projects: [
    { ...common, displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'] },
    {
      ...common,
      displayName: 'lab',
      // In Jest's sandbox each look-up of a global is slow, and parsing upstream's CRDs makes millions.
      // Number and String are left out, because a dependency of cdktf declares them again.
      sandboxInjectedGlobals: ['Array', 'JSON', 'Math', 'Object'],
      globalSetup: '<rootDir>/test/lab/build.js',
      testMatch: ['<rootDir>/test/e2e/**/*.test.ts'],
    },
  ],
};
