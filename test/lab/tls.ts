import { readFileSync } from 'node:fs';
import { request, type RequestOptions } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Lab } from './lab';

export type Certificate = Awaited<ReturnType<typeof createCertificate>>;

/** A self-signed certificate for 127.0.0.1, which is also its own CA. */
export async function createCertificate(lab: Lab, name: string, aliases: string[] = []) {
  const [certFile, keyFile] = ['crt', 'key'].map((ending) => join(lab.folder('tls'), `${name}.${ending}`));
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', keyFile];
  const subject = ['-subj', `/CN=${name}`, '-addext', ['subjectAltName=IP:127.0.0.1', ...aliases].join(',DNS:')];
  await lab.run('openssl', ['req', '-x509', '-days', '2', '-out', certFile, ...key, ...subject]);
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}

/** Gives undefined for a 404, and throws on any other failure. */
export function requestJson(url: string, options: RequestOptions, body?: unknown): Promise<any> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json', ...options.headers };
    request(url, { ...options, headers }, (response) => {
      text(response)
        .then((answer) => {
          if (response.statusCode === 404) resolve(undefined);
          else if (response.statusCode! < 300) resolve(answer ? JSON.parse(answer) : {});
          else reject(new Error(`${options.method} ${url}: ${response.statusCode} ${answer}`));
        })
        .catch(reject);
    })
      .on('error', reject)
      .end(body === undefined || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
}
