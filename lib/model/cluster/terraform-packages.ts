export const providerPackage = (provider: string): string => `@cdktf/provider-${provider}`;

/** What every stack needs. A Git host adds its own provider. */
export const TERRAFORM_PACKAGES = ['cdktf', ...['helm', 'kubernetes', 'tls'].map(providerPackage)];
