// Every finding code. "npm run docs" writes the table in docs/findings.md from these rows.

export interface CodeRow {
  /** In Markdown. */
  readonly means: string;
  /** It cannot be suppressed, because no sound tree could be written. */
  readonly isBinding?: true;
  /** As an error, it means that "keelson lock" cannot read what it would lock. */
  readonly stopsLock?: true;
  /** Why it is only a warning in an existing repository, where Git may not have the whole picture. */
  readonly doubt?: string;
}

export const CODES = {
  'address-change': { means: 'A Gateway or Service would lose its address; a warning if it may get one again' },
  'address-family': { means: 'A Service asks for addresses that do not match its IP families' },
  'address-in-use': { means: 'A pool, Gateway or Service takes an address that another one still has in the cluster' },
  'address-outside-pool': {
    means: 'A Service or Gateway asks for an address that its pool does not hand out',
    doubt: 'a pool may exist outside Git',
  },
  'address-race': { means: 'Warning: a Service that takes any address may get a fixed one first' },
  'address-taken': { means: 'Two Services ask for one address, and MetalLB would not let them share it' },
  'admission-policy': { means: 'An admission policy or a webhook refuses the object' },
  'app-failed': { means: "The `keelson` command could not run the project's app, or the app failed" },
  'bgp-backend': { means: "IPv6 over BGP with MetalLB's native speaker" },
  'bgp-peer': { means: 'MetalLB would refuse a BGP peer, such as one that is there twice' },
  'bootstrap-need': { means: 'A release that Terraform installs needs something that Terraform cannot give it' },
  'build-failed': { means: 'kustomize, Helm or a template of the engine fails on a part of an existing repository' },
  'cannot-decrypt': { means: 'None of your keys opens a file' },
  'certificate-names': {
    means: "A gateway's certificate has no name, lacks that of a route, or is a wildcard that its issuer cannot issue",
  },
  'chart-changed': { means: 'A repository serves other files for a chart than the lock pins' },
  'chart-reference': { means: "Warning: an OCI repository ends in the chart's own name" },
  'claim-deadlock': {
    means:
      'A PVC that binds on first use is in another unit than its pod, or in an earlier wave. A warning if its StorageClass is not known',
    doubt: 'the PVC may be bound already',
  },
  'crd-order': { means: "An object's CRD is installed only after the object must be applied" },
  cycle: { means: "Units wait for each other; the message gives each edge's reason", isBinding: true },
  'damaged-ciphertext': {
    means: 'An encrypted file fails its integrity check, was edited by hand, or has a merge conflict',
  },
  'dangling-dependency': { means: '`dependsOn` names something that the repository does not have' },
  'data-loss': { means: 'An object stays, but its change would delete data. A warning if that depends on the cluster' },
  'declared-change': { means: 'Warning: a deletion or replacement that the code has declared is about to happen' },
  'delete-hook': { means: 'Removing or renaming a unit would run the delete hooks of its charts' },
  'deploy-failed': { means: '`cdktf deploy` failed or was interrupted during `keelson bootstrap`' },
  'dropped-cluster': { means: 'A cluster is gone from the code, or has another path, branch or engine' },
  'duplicate-cluster': { means: 'Two clusters have one name, or were discovered with one context', isBinding: true },
  'duplicate-unit': { means: 'Two units have one name, or one has a reserved name', isBinding: true },
  'editor-failed': { means: 'The editor of `secrets edit` failed' },
  'engine-count': { means: 'A cluster has no engine, or several', isBinding: true },
  'foreign-dependency': { means: 'A dependency leaves the cluster' },
  'foreign-file': { means: 'A file that Keelson did not write is in the way' },
  'git-failed': { means: '`git` refused; its own message follows' },
  'helm-failed': { means: '`keelson lock` cannot pull a chart' },
  'hook-order': { means: "A chart's hook or object needs something that its release creates only afterwards" },
  'ignored-ciphertext': { means: 'Warning: Git ignores an encrypted file' },
  'image-automation': {
    means: "A marker for Flux's image automation is where no update would last; a warning if it is dropped",
  },
  'immutable-field': { means: 'A field changes that the API server does not let change' },
  'install-failed': { means: 'npm or micromamba failed' },
  'invalid-field': { means: 'A field has the wrong type or value' },
  'invalid-object': {
    means: 'A document is not a Kubernetes object, or a construct cannot be serialized',
    isBinding: true,
    stopsLock: true,
  },
  'invalid-patch': { means: 'A patch fits no object, or its path does not exist', isBinding: true },
  'invalid-plaintext': { means: 'A file would stay partly readable, or sops or the cluster cannot take it' },
  'invalid-prop': { means: 'A prop is unknown, missing or wrong' },
  'invalid-record': { means: 'A record of the tree or the lock file is damaged, or from a newer Keelson' },
  'invalid-rules': { means: '`sops.yaml` is missing or wrong, or a change would leave a file without recipients' },
  'invalid-value': { means: 'A value cannot be written as YAML', isBinding: true, stopsLock: true },
  'invalid-values': { means: "Helm values fail the chart's schema or its templates" },
  'invalid-yaml': { means: 'A file does not parse, or is past a limit', isBinding: true, stopsLock: true },
  'kubernetes-version': { means: "A chart does not run on the cluster's `kubernetesVersion`" },
  'leaked-secret': { means: 'The tree or the lock contains a secret; a warning if only an old commit does' },
  'left-behind': { means: 'Warning: something has left the code and still runs in the cluster' },
  'leftover-plaintext': { means: "A plaintext's ciphertext was deleted" },
  'limit-range': { means: "A container's resources are outside the LimitRange of its namespace" },
  'literal-password': {
    means:
      'Warning: Helm values, or the variables of a container in a checked repository, seem to contain a password or a token',
  },
  'lock-conflict': { means: 'A Git merge has left conflict markers in the lock' },
  misplaced: { means: 'A construct is where nothing would install it', isBinding: true },
  'missing-field': { means: 'A required field is absent' },
  'missing-file': { means: 'A kustomization, Kustomization or Application names a path that is not there' },
  'missing-grant': {
    means: 'A route or Gateway reaches into another namespace without a ReferenceGrant',
    doubt: 'a ReferenceGrant may exist outside Git',
  },
  'missing-kind': { means: "Nothing provides an object's CRD; a warning if unread content might" },
  'missing-namespace': { means: 'Nothing creates a namespace; a warning if unread content might' },
  'missing-package': { means: 'An optional peer, such as cdktf or a provider, is not installed' },
  'missing-port': {
    means:
      'A route or an Ingress names a port that its Service lacks; a warning if a Service or a probe misses the ports of its pods',
  },
  'missing-program': { means: 'An outside program is not on `PATH`, or is too old' },
  'missing-version': { means: 'The file of versions lacks an environment or a name that the code asks for' },
  'missing-reference': { means: 'Nothing provides an object that is referred to; a warning if unread content might' },
  'moved-cluster': { means: 'Warning: a cluster gets a new name or repository' },
  'namespace-labels': { means: 'Units disagree on a label, or a namespace that Keelson does not create lacks one' },
  'namespace-order': { means: 'A namespace is created only after something must be applied in it' },
  'needs-deploy': { means: 'Warning: a change reaches the cluster only through `cdktf deploy`' },
  'needs-server-side-apply': { means: 'Server-side apply is off for objects too large for client-side apply' },
  'new-authority': { means: 'A renamed CaIssuer would generate a new CA, which no client trusts' },
  'next-phase': { means: 'Warning: a declared move or removal has a step left' },
  'no-decryption': { means: 'Nothing would decrypt an encrypted object' },
  'no-namespace': { means: 'A namespaced object has no namespace' },
  'no-repository': { means: 'Warning: `secrets status` found no Git repository to check' },
  'no-rule': { means: 'No rule of `sops.yaml` covers a file or a recipient' },
  'no-solver': { means: 'Warning: an ACME issuer has no way to prove a name' },
  'node-port': { means: 'Two Services ask for one node port; a warning for a port outside the usual range' },
  'not-encrypted': { means: 'A file that should be encrypted is readable', isBinding: true },
  'outdated-plaintext': { means: 'Warning: the ciphertext is newer than your plaintext' },
  'output-overlap': { means: 'The tree is inside the folder that the cdk8s CLI empties' },
  'outside-folder': { means: 'A kustomization refers to something that is not copied, or is outside the repository' },
  'past-limit': { means: 'A file or a repository is past a [limit of `check`](check.md#safety-and-limits)' },
  'plain-http': {
    means: "A route bypasses its gateway's redirect to HTTPS. As a warning: a login is exposed without TLS",
  },
  'plaintext-secret': {
    means: 'A Secret with readable data would be written to Git',
    doubt: 'the engine applies such a Secret without failing',
  },
  'pod-security': { means: 'The Pod Security level of a namespace forbids the pods of a workload' },
  'pool-address': {
    means: 'MetalLB would reject an entry of a pool, or hand out other addresses than it seems to name',
  },
  'pool-exhausted': { means: 'There are more Services than addresses', doubt: 'a pool may exist outside Git' },
  'pool-overlap': { means: 'A pool shares addresses with another pool, a node or a reserved range' },
  'pool-unannounced': { means: "Warning: nothing would announce a pool's addresses, or that of a gateway" },
  'private-file': {
    means:
      'A unit needs a file that Git ignores, or that `sops.yaml` calls a plaintext. A warning if a copied folder only leaves it out',
    stopsLock: true,
  },
  'protects-nothing': { means: 'Warning: `cluster.protect` names an object that Keelson does not write' },
  quota: { means: 'A ResourceQuota refuses the object, or the pods of a workload' },
  'random-secret': {
    means: 'Warning: a chart generates a value, such as the data of a Secret, and the engine replaces it at each sync',
  },
  'read-only-key': { means: "Flux's image automation is on, but the cluster cannot push" },
  'reference-order': { means: 'Something that an object or a chart refers to is installed only afterwards' },
  reinstall: { means: 'A Helm release would be uninstalled and installed anew' },
  'release-order': { means: 'One release waits for another of the same unit' },
  'removal-phase': { means: 'A declared removal would not delete, or an abandoned object would not stay' },
  'route-rejected': { means: 'No listener would accept a route' },
  'secret-conflict': { means: 'A plaintext and its ciphertext differ, and neither may replace the other' },
  'secret-in-git': { means: 'A `SecretValue` is in an object or in Helm values', isBinding: true, stopsLock: true },
  'server-refuses': { means: 'The API server refuses the object for a reason that has no code of its own' },
  'shared-key': { means: 'Two clusters, repositories or tenants share a key that each must have alone' },
  'shared-path': { means: 'Two clusters or copied files would share a place in the tree', isBinding: true },
  'sops-failed': { means: '`sops` or `age-keygen` refused' },
  'stale-clone': { means: 'A publish would undo work from a commit that this clone does not contain' },
  'stale-lock': { means: 'Warning: the lock does not match a chart or its values; an error with `synth --check`' },
  'stale-operator-form': { means: "The operator's form of a Secret is missing or out of date" },
  'stale-settings': { means: 'Warning: `.sops.yaml` or `.gitignore` does not match `sops.yaml`' },
  'stale-tree': { means: '`synth --check` found that the tree does not match the code' },
  'state-in-use': { means: 'Terraform has locked a state' },
  'still-needed': { means: 'A change to an existing repository removes an object that another one needs' },
  'stray-object': {
    means: 'Warning: a failed Helm upgrade has left an object in the cluster that nothing will delete',
  },
  'terraform-token': { means: 'A value that only Terraform knows would be written to Git', isBinding: true },
  'tracked-plaintext': { means: 'Git tracks a plaintext, or does not ignore it' },
  'tree-ignored': { means: 'Warning: Git ignores a file of the tree' },
  'tenant-limits': { means: "Warning: a tenant's repository has an object that the tenant may not apply" },
  'two-credentials': { means: 'One cluster has two logins for one repository' },
  'two-default-classes': {
    means: 'Two StorageClasses are the default',
    doubt: 'something outside Git may change the default',
  },
  'two-owners': { means: 'An object, kind, release, controller or stack has two owners' },
  'two-writers': {
    means: 'Warning: Git sets a field that a controller or a person also writes, so they undo each other',
  },
  'import-differs': { means: 'An imported cluster would not get the same as from the old repository' },
  'unsafe-adoption': { means: 'With the new tree, the engine would delete or replace something on a running cluster' },
  'unfinished-adoption': { means: 'An adoption stopped on its way; the cluster is safe as it is' },
  'missing-key': {
    means: 'A Secret or ConfigMap lacks a key that another object reads',
    doubt: 'something outside Git may add the key',
  },
  'mostly-unread': { means: 'Most of an existing repository could not be read' },
  'no-effect': { means: 'Warning: a patch matches nothing, or the engine will not pick up an edit or an object' },
  'project-forbids': {
    means: 'An AppProject does not allow the source, the destination or an object of its Application',
  },
  'renamed-namespace': { means: 'Warning: the `targetNamespace` of a Flux Kustomization renames a Namespace' },
  'undefined-variable': {
    means:
      'A Flux variable has no value or a bad name (a warning before Flux 2.9), or its unit does not substitute (a warning)',
  },
  'unencrypted-edit': { means: 'Warning: a plaintext has changes that are not encrypted' },
  unguarded: { means: 'Warning: the earlier tree has no plan file, so the guard could not compare' },
  'unjudged-change': { means: 'Warning: content that Keelson cannot read changes, such as a chart that is not locked' },
  'unknown-code': { means: 'Warning: `suppress` names a code that Keelson does not have, and that no finding has' },
  'unknown-field': { means: 'An object has a field that its schema lacks' },
  'unknown-kind': { means: 'A kind is misspelt, or in the wrong API group' },
  'unknown-removal': { means: 'Warning: a custom resource that may hold data will be deleted' },
  'unknown-value': { means: 'Warning: a chart does not know a key of its values' },
  'unlisted-file': {
    means:
      'Warning: a file or folder of objects lies beside a kustomization that does not list it, or in a subfolder that Argo CD does not read',
  },
  unordered: { means: 'Warning: a unit does not wait for what it needs, and works only by retries' },
  'unpushed-phase': { means: 'Warning: this change is safe only after commits that are not pushed yet' },
  'unproven-version': {
    means: '`promote --healthy` found a cluster of the source environment that is unhealthy, or runs other code',
  },
  unreachable: { means: 'A cluster has no kube context, or does not answer' },
  'unreadable-file': {
    means: 'A file is missing, too large or not UTF-8, or has an invisible character that changes its meaning',
    isBinding: true,
    stopsLock: true,
  },
  'unresolved-package': { means: "A package's glob is not in the lock, or matches no folder" },
  'unsafe-cascade': { means: 'Deletion would cascade through the engine itself' },
  'unsafe-move': { means: 'An object could be deleted on its way to another unit, or a rename is not declared' },
  'unsafe-removal': { means: 'Something that holds data leaves the code without a declaration' },
  'unsafe-rollback': { means: 'A rollback would also undo a commit from outside the rollout' },
  'unserved-version': { means: 'The API server does not serve this version of the kind' },
  'unstable-name': { means: 'An object in a nested Chart would be named after its construct path' },
  unsupported: { means: 'The engine cannot express a prop, or refuses what a kustomization uses' },
  validation: { means: "A construct's own `node.addValidation` failed" },
  'wave-bypass': { means: 'A change would reach a cluster of a staged [rollout](rollouts.md) without its waves' },
  'wave-membership': { means: 'A cluster is in two waves or in none, a wave is empty, or rollouts disagree' },
  'waves-do-not-wait': { means: 'Warning: Applications have sync waves, but Argo CD has no health check for them' },
  'write-failed': { means: 'The disk failed while the tree was written, and again while that was undone' },
  'wrong-namespace': { means: "An encrypted Secret names another namespace than its unit's" },
  'wrong-recipients': { means: "A file is not encrypted to the cluster's key, or not to the recipients of its rule" },
} as const satisfies Record<string, CodeRow>;

export type Code = keyof typeof CODES;

/** Undefined for a code that somebody's own add-on or engine reports. */
export function rowOf(code: string): CodeRow | undefined {
  return Object.hasOwn(CODES, code) ? CODES[code as Code] : undefined;
}

/** Whether the finding means that "keelson lock" cannot read what it would lock. */
export function stopsLock({ code, severity }: { readonly code: string; readonly severity: string }): boolean {
  return severity === 'error' && rowOf(code)?.stopsLock === true;
}
