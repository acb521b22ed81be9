import { HELM_VERSION } from '../../model/charts/chart-pins';

/** The versions that Keelson is tested with, as packages of conda-forge. */
export const PINNED_PROGRAMS = ['age=1.3.1', 'go-sops=3.13.1', `kubernetes-helm=${HELM_VERSION}`, 'kustomize=5.8.1'];
export const PINNED_TERRAFORM = 'terraform=1.15.5';

/** Where a project lists them. */
export const PROGRAMS_FILE = 'programs.yml';
