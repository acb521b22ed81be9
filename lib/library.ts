/** The folder of the library's code, both in the source and in the bundle. */
export const LIBRARY = __dirname;
