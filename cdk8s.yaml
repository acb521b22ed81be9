language: typescript
app: node --import tsx clusters/manifests.ts
# The cdk8s CLI empties this folder on every run, so it must not be the committed tree.
output: cdk8s.out
