// Synthesizes the manifests and the stacks of clusters/, and says what to do next.
import { TerraformVariable } from 'cdktf';
import { fleet } from '../clusters';
import { stacks } from '../clusters/stacks';

const report = fleet.synth();
console.log(`\n${fleet.outdir}/: ${report.written.length} files written, ${report.deleted.length} deleted`);
console.log(`cdktf.out/: the stacks ${stacks.map(({ node }) => node.id).join(', ')}`);

for (const { name, waves } of report.clusters) {
  console.log(`\nInstall order of ${name}`);
  for (const [wave, units] of waves.entries()) console.log(`  ${wave}  ${units.join(', ')}`);
}

console.log('\nNext, with your own repository and kube context in clusters/, and Terraform or OpenTofu 1.11 or later:');
for (const stack of stacks) {
  const variables = stack.node
    .findAll()
    .filter((construct) => construct instanceof TerraformVariable)
    .filter((variable) => variable.default === undefined);
  const steps = [
    ...stack.bootstrap.repositoryStacks.map((name) => `npx cdktf deploy ${name}    # once; needs the Git host's token`),
    `git add ${fleet.outdir} && git commit && git push`,
    ...variables.map(({ friendlyUniqueId }) => `export TF_VAR_${friendlyUniqueId}='…'`),
    `npx cdktf deploy ${stack.node.id}`,
  ];
  console.log(`\n${steps.map((step) => `  ${step}`).join('\n')}`);
}
