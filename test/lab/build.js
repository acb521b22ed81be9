// The lab starts the command and an app hundreds of times, so it runs the compiled library.
const { execFileSync } = require('node:child_process');

module.exports = (_, { rootDir: cwd }) => {
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd, stdio: 'inherit' });
};
