import '../../clusters/homelab';
import { Fleet } from 'keelson';
import { fleet } from '../../clusters/fleet';

Fleet.synth(fleet, { outdir: process.argv[2] });
