const { basename } = require('node:path');
const Sequencer = require('@jest/test-sequencer').default;

// A new machine knows no durations, and a long suite that starts last leaves a core idle.
const LONGEST_FIRST = [
  'install',
  'rollout',
  'homelab',
  'flux',
  'hosts',
  'guard-data',
  'deploy-safety',
  'secrets-planted',
  'guard-cluster',
  'team',
  'rehearse',
  'diff-live',
  'own-stack',
  'secrets-cluster',
  'config-sync',
  'chart-rules',
  'lock',
  'chart-commands',
  'chart-guard',
  'validation',
  'guard-commands',
  'schema-differential',
];
const rank = ({ path }) => LONGEST_FIRST.toReversed().indexOf(basename(path, '.test.ts'));

module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rank(b) - rank(a));
  }
};
