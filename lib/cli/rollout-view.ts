import { clearScreenDown, moveCursor } from 'node:readline';
import { waveKey, wavesOf, type Member } from '../model/cluster/schedule';
import { oneLine } from '../model/text/markup';
import type { RolloutEvent } from '../workflows/rollout/runner';
import { table } from './table';

const subjectOf = (event: RolloutEvent): string =>
  event.event === 'wave' ? `wave ${event.rollout}/${event.wave}` : event.cluster;
const detailOf = (event: RolloutEvent): string =>
  ['unit' in event && event.unit, event.message].filter(Boolean).join(': ');

/** Shows what changes: as JSON lines, as plain lines, or on a terminal as a table that is drawn again. */
export function rolloutView(members: readonly Member[], format: 'text' | 'json'): (event: RolloutEvent) => void {
  const { stdout } = process;
  const latest = new Map<string, RolloutEvent>();
  const waves = wavesOf(members).flat();
  let [height, isDue] = [0, false];

  const draw = (): void => {
    const rows = waves.flatMap((wave) => {
      const own = latest.get(`wave ${waveKey(wave)}`);
      const events = wave.clusters.flatMap((cluster) => latest.get(cluster) ?? []);
      const busy = events.filter(({ state }) => state !== 'healthy');
      const heading = [
        waveKey(wave),
        own?.state ?? 'queued',
        `${events.length - busy.length}/${wave.clusters.length} healthy`,
      ];
      return [heading, ...busy.map((event) => [`  ${subjectOf(event)}`, event.state, detailOf(event)])];
    });
    const lines = table(rows)
      .slice(0, (stdout.rows || 24) - 2)
      .map((line) => line.slice(0, (stdout.columns || 80) - 1));
    moveCursor(stdout, 0, -height);
    clearScreenDown(stdout);
    stdout.write(lines.map((line) => `${line}\n`).join(''));
    [height, isDue] = [lines.length, false];
  };

  return (event) => {
    if (JSON.stringify(latest.get(subjectOf(event))) === JSON.stringify(event)) return;
    latest.set(subjectOf(event), event);
    if (format === 'json') console.log(JSON.stringify(event));
    else if (!stdout.isTTY || process.env.CI)
      console.log(oneLine(`${subjectOf(event)} ${event.state} ${detailOf(event)}`));
    else if (!isDue) {
      isDue = true;
      queueMicrotask(draw);
    }
  };
}
