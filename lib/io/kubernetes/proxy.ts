import { isValid, isValidCIDR, parse, parseCIDR } from 'ipaddr.js';

const variable = (name: string): string => [process.env[name], process.env[name.toLowerCase()]].find(Boolean) ?? '';

function isExempt(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  if (isValidCIDR(entry))
    return isValid(host) && parse(host).kind() === parseCIDR(entry)[0].kind() && parse(host).match(parseCIDR(entry));
  const [, name = entry, onlyPort = port] = /^\[?([^:]*|.*(?=\]))\]?:(\d+)$/.exec(entry) ?? [];
  const suffix = name.replace(/^\*(?=\.)/, '');
  return onlyPort === port && (host === suffix || host.endsWith(suffix.startsWith('.') ? suffix : `.${suffix}`));
}

/** By the rules of Go, and so of kubectl: NO_PROXY may have CIDRs, and loopback never goes through a proxy. */
export function proxyFor(server: string): string | undefined {
  const { protocol, hostname, port } = new URL(server);
  const [isSecure, host] = [protocol === 'https:', hostname.replace(/^\[|\]$/g, '')];
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exemptions =
    variable('NO_PROXY')
      .toLowerCase()
      .match(/[^,\s]+/g) ?? [];
  if (
    !proxy ||
    ['localhost', '127.0.0.0/8', '::1/128', ...exemptions].some((entry) =>
      isExempt(entry, host, port || (isSecure ? '443' : '80')),
    )
  )
    return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
