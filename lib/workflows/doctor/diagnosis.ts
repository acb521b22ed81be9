import { oneLine } from '../../model/text/markup';

export interface Diagnosis {
  readonly state: 'ok' | 'warning' | 'failed';
  readonly subject: string;
  readonly message: string;
  readonly fix?: string;
  /** A deploy is the fix, so it does not stop "keelson bootstrap". */
  readonly needsDeploy?: boolean;
  /** It is the usual state before a first deploy, so "keelson bootstrap" does not print it. */
  readonly isExpected?: boolean;
}

export function formatDiagnosis({ state, subject, message, fix }: Diagnosis): string {
  return oneLine(`${state.padEnd(8)}${subject}: ${message}`) + (fix === undefined ? '' : `\n        ${fix}`);
}

export const judge = (
  isFine: boolean,
  subject: string,
  fine: string,
  message: string,
  fix: string,
  state: Diagnosis['state'] = 'failed',
): Diagnosis => (isFine ? { state: 'ok', subject, message: fine } : { state, subject, message, fix });
