import { NfsProvisioner, type NfsProvisionerProps, type NfsStorageClass } from 'keelson';
import { argoCluster, expectRefusal, synth } from '../support/fleet';

function withExports(...exports: Partial<NfsProvisionerProps>[]) {
  const { fleet, cluster } = argoCluster();
  exports.forEach(
    (props, index) => new NfsProvisioner(cluster, 'ab'[index], { server: 'nas.example', path: '/k8s', ...props }),
  );
  return fleet;
}

const withClass = (options: NfsStorageClass) => withExports({ storageClasses: { nfs: options } });

/** What version 4.0.2 of the provisioner does with a folder, given the class's three settings. */
function fateOfFolder({ reclaimPolicy, parameters: { onDelete, archiveOnDelete } }: any) {
  if (reclaimPolicy === 'Retain' || onDelete === 'retain') return 'retain';
  return onDelete === 'delete' || archiveOnDelete === 'false' ? 'delete' : 'archive';
}

test.each(['retain', 'archive', 'delete', undefined] as const)('onClaimDelete: %s is what happens', (onClaimDelete) => {
  expect(fateOfFolder(synth(withClass({ onClaimDelete })).find('StorageClass', 'nfs'))).toBe(onClaimDelete ?? 'retain');
});

test("each export has its own release and provisioner, and each class names its export's", () => {
  const result = synth(
    withExports({ storageClasses: { one: {}, two: { mountOptions: ['ro'] } }, mountOptions: ['nfsvers=4.1'] }, {}),
  );
  const [a, b] = ['a', 'b'].map((unit) => result.valuesOf(unit).storageClass.provisionerName);
  expect(a).not.toBe(b);
  expect(['one', 'two', 'b'].map((name) => result.find('StorageClass', name))).toMatchObject([
    { provisioner: a, mountOptions: ['nfsvers=4.1'] },
    { provisioner: a, mountOptions: ['ro'] },
    { provisioner: b },
  ]);
  expect(result.valuesOf('a')).toMatchObject({
    nfs: { mountOptions: ['nfsvers=4.1'] },
    storageClass: { create: false },
  });
});

test('two classes of one name, and two defaults, are refused', () => {
  expectRefusal(
    withExports({ storageClasses: { nfs: {} } }, { storageClasses: { nfs: {} } }),
    'two-owners',
    'StorageClass "nfs"',
  );
  expectRefusal(
    withExports({ storageClasses: { x: { default: true } } }, { storageClasses: { y: { default: true } } }),
    'two-default-classes',
    '"x" and "y"',
  );
});

test.each([
  ['${.PVC.namespace}/${.PVC.name}', 'only safe with "retain"'],
  ['${.PVC.namespace}-${.PVC.name}-${.PVC.annotations.path}', 'only safe with "retain"'],
  ['${.PVC.name}', 'could share a folder'],
  ['${.PVC.namespace}-${.PVC.name}', 'could share a folder'],
  ['${.PVC.labels.app}', 'could share a folder'],
])('the pathPattern %s would lose data unless the class retains', (pathPattern, phrase) => {
  expect(synth(withClass({ pathPattern })).find('StorageClass', 'nfs').parameters.pathPattern).toBe(pathPattern);
  for (const onClaimDelete of ['archive', 'delete'] as const)
    expectRefusal(() => withClass({ pathPattern, onClaimDelete }), 'invalid-prop', phrase);
});

test.each([
  [{ server: 'nas.example:/k8s' }, 'the folder goes in "path"'],
  [{ path: 'k8s' }, 'absolute'],
  [{ mountOptions: ['hard,ro'] }, 'its own entry'],
  [{ storageClasses: {} }, 'empty'],
  [{ storageClasses: { nfs: { onClaimDelete: 'Delete' } } }, '"retain" | "archive" | "delete"'],
  [{ storageClasses: { nfs: { pathPattern: '${PVC.name}' } } }, 'unknown placeholder'],
])('%j is refused', (props, phrase) => {
  expectRefusal(() => withExports(props as any), 'invalid-prop', phrase);
});

test.each(['${.PVC.namespace}_${.PVC.name}', 'k8s-${.PVC.name}.${.PVC.namespace}'])(
  'the pathPattern %s is safe to delete by',
  (pathPattern) => {
    expect(
      synth(withClass({ pathPattern, onClaimDelete: 'delete' })).find('StorageClass', 'nfs').parameters.pathPattern,
    ).toBe(pathPattern);
  },
);
