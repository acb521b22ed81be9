// The entry point keelson/metallb: the classes that "cdk8s import" makes of the pinned CRDs.

export type * from '../../imports/metallb.io/bgpadvertisement';
export { BgpAdvertisement } from '../../imports/metallb.io/bgpadvertisement';

export type * from '../../imports/metallb.io/bgppeer';
export { BgpPeer, BgpPeerSpecDynamicAsn } from '../../imports/metallb.io/bgppeer';

export type * from '../../imports/metallb.io/ipaddresspool';
export { IpAddressPool } from '../../imports/metallb.io/ipaddresspool';

export type * from '../../imports/metallb.io/l2advertisement';
export { L2Advertisement } from '../../imports/metallb.io/l2advertisement';
