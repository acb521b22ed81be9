// The lab starts the command and an app hundreds of times, so it compiles the library once.
const { execFileSync } = require('node:child_process');
const { rmSync } = require('node:fs');

module.exports = (_, { rootDir: cwd }) => {
  rmSync(`${cwd}/.lab/build`, { recursive: true, force: true });
  const options = ['-p', 'tsconfig.build.json', '--outDir', '.lab/build', '--noCheck', '--declaration', 'false'];
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...options], { cwd, stdio: 'inherit' });
};
