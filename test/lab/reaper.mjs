// Kills the process groups named on its input once that input closes, which happens however the test process ends.
import { createInterface } from 'node:readline';

const groups = new Set();
// A signal meant for the tests must not take the watchdog along.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
for await (const line of createInterface({ input: process.stdin })) {
  const pid = Number(line);
  if (pid > 0) groups.add(pid);
  else groups.delete(-pid);
}
for (const pid of groups) {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}
