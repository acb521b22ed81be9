import { oneLine } from './table';

export interface Diagnosis {
  readonly state: 'ok' | 'warning' | 'failed';
  readonly subject: string;
  readonly message: string;
  readonly fix?: string;
  /** A deploy is the fix, so it does not stop "keelson bootstrap". */
  readonly needsDeploy?: boolean;
}

export function formatDiagnosis({ state, subject, message, fix }: Diagnosis): string {
  return oneLine(`${state.padEnd(8)}${subject}: ${message}`) + (fix === undefined ? '' : `\n        ${fix}`);
}
