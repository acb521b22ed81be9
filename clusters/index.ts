// Importing a cluster file declares its cluster in the fleet, and writes nothing.
import './homelab';
import './production';
import './staging';

export { fleet } from './fleet';
