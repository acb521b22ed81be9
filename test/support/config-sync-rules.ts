const SYSTEM = 'config-management-system';

const nameOf = ({ apiVersion, kind, metadata: { name, namespace } }: any) =>
  `${apiVersion.replace(/\/?[^/]*$/, '')}/${namespace ? `namespaces/${namespace}/` : ''}${kind}/${name}`;

export const dependenciesOf = (object: any): string[] =>
  object.metadata.annotations?.['config.kubernetes.io/depends-on']?.split(',') ?? [];

/** What Config Sync demands of the objects of one sync, beyond their schemas. */
export function expectConfigSyncRules(sync: any, objects: any[]) {
  const names = objects.map(nameOf);
  expect(names).not.toContain(nameOf(sync));
  expect(names).not.toContain(`/Namespace/${SYSTEM}`);
  expect(new Set(names).size).toBe(names.length);

  // Whatever is left after this depends on something outside the sync, or on itself.
  const applied = new Set<string>();
  for (let size = -1; size !== applied.size;) {
    size = applied.size;
    for (const object of objects)
      if (dependenciesOf(object).every((name) => applied.has(name))) applied.add(nameOf(object));
  }
  expect(names.filter((name) => !applied.has(name))).toEqual([]);

  for (const { kind, metadata, spec } of objects) {
    if (sync.kind === 'RepoSync') expect(metadata.namespace).toBe(sync.metadata.namespace);
    if (kind === 'RootSync') expect([metadata.namespace, metadata.name.length <= 38]).toEqual([SYSTEM, true]);
    else if (kind === 'RepoSync') expect(metadata.name.length + metadata.namespace.length).toBeLessThanOrEqual(45);
    else continue;
    const { auth, secretRef, valuesFileRefs = [] } = spec[spec.sourceType];
    expect(secretRef !== undefined).toBe(auth !== 'none');
    for (const { name, dataKey } of valuesFileRefs) {
      expect(objects[names.indexOf(`/namespaces/${metadata.namespace}/ConfigMap/${name}`)]).toMatchObject({
        immutable: true,
        data: { [dataKey]: expect.any(String) },
      });
    }
  }
}
