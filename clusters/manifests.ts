// The app of `cdk8s synth`.
import { fleet } from '.';

fleet.synth();
