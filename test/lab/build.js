// The lab starts the command and an app hundreds of times, so it runs the compiled library.
const { execFileSync } = require('node:child_process');
const { mkdirSync, rmSync } = require('node:fs');
const { join } = require('node:path');

module.exports = (_, { rootDir: cwd }) => {
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd, stdio: 'inherit' });
  // What code-cache.js kept of an earlier build would only pile up.
  const cache = join(cwd, '.lab/code-cache');
  rmSync(cache, { recursive: true, force: true });
  mkdirSync(cache, { recursive: true });
};
