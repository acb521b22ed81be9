// Preloaded into each measured process, and into those that it starts.
import { appendFileSync } from 'node:fs';

process.on('exit', () => appendFileSync(process.env.BENCH_MEMORY ?? '', `${process.resourceUsage().maxRSS}\n`));
