import { Fleet } from 'keelson';

export const fleet = new Fleet({ outdir: 'gitops' });
