import { EnvoyGateway, MetalLbPool, type Cluster } from 'keelson';

const [LOW, HIGH, SPARE, IPV6] = ['192.0.2.8/29', '192.0.2.16/29', '192.0.2.64/29', '2001:db8::/120'];

interface Layout {
  pool?: [id: string, props?: object];
  gateway?: [id: string, props?: object];
  addresses?: string[];
  second?: string;
}

const layout =
  ({ pool = ['lan'], gateway = ['edge'], addresses = [LOW], second }: Layout) =>
  (cluster: Cluster) => {
    const own = new MetalLbPool(cluster, pool[0], { addresses, ...pool[1] });
    if (second) new MetalLbPool(cluster, 'dmz', { addresses: [second] });
    new EnvoyGateway(cluster, gateway[0], { pool: own, address: '192.0.2.14', ...gateway[1] });
  };

const at = (address: string, more = {}): Layout['gateway'] => ['edge', { address, ...more }];

/** Each edit takes the gateway down if it is made as `refused`. Made in `steps`, it leaves the gateway at `address`. */
export const GATEWAY_EDITS = [
  {
    name: 'renaming a pool',
    before: layout({}),
    refused: layout({ pool: ['office', { movedFrom: 'lan' }] }),
    code: 'address-in-use',
    advice: "poolName: 'lan'",
    steps: [layout({ pool: ['office', { movedFrom: 'lan', poolName: 'lan' }] })],
    address: '192.0.2.14',
  },
  {
    name: 'renaming a gateway',
    before: layout({}),
    refused: layout({ gateway: ['front'] }),
    code: 'address-in-use',
    advice: "gatewayName: 'edge'",
    steps: [layout({ gateway: ['front', { movedFrom: 'edge', gatewayName: 'edge' }] })],
    address: '192.0.2.14',
  },
  {
    name: 'swapping the ranges of two pools',
    before: layout({ second: HIGH }),
    refused: layout({ addresses: [HIGH], second: LOW, gateway: at('192.0.2.22') }),
    code: 'address-in-use',
    advice: 'give it unused addresses',
    steps: [layout({ second: SPARE }), layout({ addresses: [HIGH], second: LOW, gateway: at('192.0.2.22') })],
    address: '192.0.2.22',
  },
  {
    name: 'moving a gateway to IPv6',
    before: layout({ addresses: [LOW, IPV6] }),
    refused: layout({ addresses: [LOW, IPV6], gateway: at('2001:db8::80') }),
    code: 'immutable-field',
    advice: 'set serviceName',
    steps: [layout({ addresses: [LOW, IPV6], gateway: at('2001:db8::80', { serviceName: 'edge-v6' }) })],
    address: '2001:db8::80',
  },
];
