export const RECIPIENT = `age1${'q'.repeat(58)}`;
export const ENC = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';

/** Shaped like a SOPS file, which is all that synth can see. The lab uses real ones. */
export const encrypted = (body: string, recipient = RECIPIENT) =>
  `${body}\nsops:\n    age:\n        - recipient: ${recipient}\n          enc: key\n    mac: ${ENC}\n    version: 3.13.1\n`;

export const encryptedSecret = (metadata = 'name: db', recipient = RECIPIENT) =>
  encrypted(`apiVersion: v1\nkind: Secret\nmetadata: { ${metadata} }\nstringData:\n    password: ${ENC}`, recipient);
