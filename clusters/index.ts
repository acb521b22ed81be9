// Importing a cluster file declares its cluster in the fleet, and writes nothing.
import './homelab';

export { fleet } from './fleet';
