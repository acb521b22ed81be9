import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import type { RepoPlan } from '../../model/git/repo';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { shortHash } from '../../model/text/names';
import { type Answer, requestJson } from '../http';

const LIMIT_SECONDS = 30;

/** One repository, through the API that Gitea and Forgejo share. */
export class GiteaRepository {
  private readonly path: string;

  constructor(
    private readonly place: NonNullable<RepoPlan['atHost']>,
    /** The environment variable with the token. */
    private readonly variable: string,
  ) {
    this.path = `repos/${place.owner}/${place.name}`;
  }

  private async call(method: string, path: string, body?: object, expected: readonly number[] = []): Promise<Answer> {
    const [{ baseUrl, caCertificate: ca }, { variable }] = [this.place, this];
    const headers = {
      authorization: `token ${process.env[variable]?.trim() ?? ''}`,
      'content-type': 'application/json',
    };
    const fail = (cause: string, fix: string): never =>
      refuse('git-failed', aboutFile(), `${method} ${baseUrl}api/v1/${path}: ${cause}`, fix);
    const answer = await requestJson(
      new URL(`api/v1/${path}`, baseUrl),
      { method, headers, ca },
      body,
      LIMIT_SECONDS,
    ).catch((thrown: unknown) =>
      fail(
        messageOf(thrown),
        `Set the repository's "host" to the server's HTTPS address, and "caCertificate" for a CA of your own.`,
      ),
    );
    if (answer.status < 300 || expected.includes(answer.status)) return answer;
    const fix = `${variable} needs write access to repositories. To create one, it also needs that to the user or the organisation.`;
    return fail(
      textAt(answer.body, 'message') ?? `status ${answer.status}`,
      answer.status === 422 ? "Correct that in the repository's settings." : fix,
    );
  }

  /** False if it was there already. */
  async create(branch: string): Promise<boolean> {
    const { owner, name, description } = this.place;
    if ((await this.call('GET', this.path, undefined, [404])).status !== 404) return false;
    const isOwn = textAt((await this.call('GET', 'user')).body, 'login')?.toLowerCase() === owner.toLowerCase();
    await this.call('POST', isOwn ? 'user/repos' : `orgs/${owner}/repos`, {
      name,
      description,
      private: true,
      default_branch: branch,
    });
    return true;
  }

  private async keys(page = 1): Promise<unknown[]> {
    const keys = listAt((await this.call('GET', `${this.path}/keys?page=${page}`)).body);
    return keys.length === 0 ? [] : [...keys, ...(await this.keys(page + 1))];
  }

  /** It deletes no other key, which may be in use. It gives the titles of those that are named alike, or nothing if it had no work. */
  async register(name: string, key: string, write: boolean): Promise<string[] | undefined> {
    const [keys, [, body = key]] = [await this.keys(), key.split(/\s+/)];
    const same = keys.find((one) => textAt(one, 'key')?.includes(body));
    if (same && at(same, 'read_only') === !write) return undefined;
    if (same) await this.call('DELETE', `${this.path}/keys/${String(at(same, 'id'))}`);
    // The server takes each title once.
    await this.call('POST', `${this.path}/keys`, { title: `${name} ${shortHash(body)}`, key, read_only: !write });
    return keys
      .flatMap((one) => (one === same ? [] : (textAt(one, 'title') ?? [])))
      .filter((title) => title.startsWith(`${name} `));
  }
}
