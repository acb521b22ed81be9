import { Fleet } from 'keelson';
import { fleet } from '../../clusters/fleet';
import '../../clusters/homelab';

Fleet.synth(fleet, { outdir: process.argv[2] });
