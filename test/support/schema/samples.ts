import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';

const read = (file: string) => loadAll(readFileSync(join(__dirname, file), 'utf8')) as any[];

export const [WIDGET_CRD] = read('widget-crd.yaml');
export const SAMPLES = [...read('builtin.yaml'), ...read('custom.yaml')];
