import { allowedByEnvironment, diagnose } from '../workflows/doctor/diagnose';
import { formatDiagnosis } from '../workflows/doctor/diagnosis';
import { loadClusters } from '../workflows/project/app';

export async function doctor(name: string | undefined, { terraform }: { readonly terraform: boolean }): Promise<void> {
  const diagnoses = await diagnose(loadClusters(name === undefined ? [] : [name]), allowedByEnvironment(), terraform);
  console.log(diagnoses.map(formatDiagnosis).join('\n'));
  if (diagnoses.some(({ state }) => state === 'failed')) process.exitCode = 1;
}
