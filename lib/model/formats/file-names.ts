/** The settings of the cdk8s CLI, which name the project's app. */
export const APP_CONFIG = 'cdk8s.yaml';
export const STACKS_CONFIG = 'cdktf.json';

/** In each cluster's folder: the files that Keelson wrote there, and may therefore replace or delete. */
export const RECORD_FILE = '.keelson.json';

/** A project's own copies of the outside programs. */
export const PROGRAMS_FOLDER = '.programs';
