import { existsSync } from 'node:fs';
import { STACKS_CONFIG } from '../model/formats/file-names';
import { allowedByEnvironment, diagnose } from '../workflows/doctor/diagnose';
import { formatDiagnosis } from '../workflows/doctor/diagnosis';
import { loadClusters } from '../workflows/project/app';

export async function doctor(name: string | undefined, { terraform }: { readonly terraform: boolean }): Promise<void> {
  const diagnoses = await diagnose(
    loadClusters(name === undefined ? [] : [name]),
    allowedByEnvironment(),
    terraform && existsSync(STACKS_CONFIG),
  );
  console.log(diagnoses.map(formatDiagnosis).join('\n'));
  if (diagnoses.some(({ state }) => state === 'failed')) process.exitCode = 1;
}
