import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readJson } from '../workspaces.js';
import { startEmptyRegistry } from './empty-registry.js';
import { run } from './run.js';

// A variable outranks a project's settings, so one that names a registry could send the scope to a real one.
const inherited = Object.entries(process.env).filter(([name]) => !/^((npm|pnpm)_config_.*registry|yarn_)/i.test(name));
const ENV = { ...Object.fromEntries(inherited), npm_config_update_notifier: 'false', SCARF_ANALYTICS: 'false' };

/** A user's folder, in which the `@countersign` scope points at an empty registry of its own. */
export class Project {
  /** `node` is the Node.js that runs its programs. */
  static async create(folder, manager, { dependencies = {}, node = process.execPath } = {}) {
    const project = Object.assign(new Project(), { folder, manager, nodePath: node });
    project.scopeRegistry = await startEmptyRegistry();
    mkdirSync(folder);
    project.writeJson('package.json', { name: 'app', version: '1.0.0', private: true, license: 'MIT', dependencies });
    const files = manager.files({ ...manager, scopeRegistry: project.scopeRegistry.url });
    for (const [file, text] of Object.entries(files)) project.write(file, text);
    return project;
  }

  write(file, text) {
    writeFileSync(join(this.folder, file), text);
  }

  writeJson(file, value) {
    this.write(file, JSON.stringify(value, null, 2));
  }

  readJson(file) {
    return readJson(this.folder, file);
  }

  remove(...paths) {
    for (const path of paths) rmSync(join(this.folder, path), { recursive: true, force: true });
  }

  /** Copies tarballs into the project, and gives their paths as a user types them. */
  vendor(tarballs, folder = 'vendor') {
    const paths = tarballs.map((tarball) => `./${folder}/${basename(tarball)}`);
    tarballs.forEach((tarball, index) => cpSync(tarball, join(this.folder, paths[index])));
    return paths;
  }

  add(specs) {
    return this.#install([...this.manager.add, ...specs]);
  }

  uninstall(names) {
    return this.#install(['remove', ...names]);
  }

  /** Installs from the lockfile, as in a fresh clone. */
  restore() {
    this.remove('node_modules', '.yarn', '.pnp.cjs', '.pnp.loader.mjs');
    return this.#install(this.manager.restore);
  }

  node(args, env) {
    const node = this.manager.hasNodeModules ? [this.nodePath] : [...this.manager.command, 'node'];
    return this.#run([...node, ...args], { env: { ...ENV, ...env } });
  }

  /** Runs the command of an installed package. */
  bin(name, args = []) {
    const { hasNodeModules, command } = this.manager;
    const program = hasNodeModules ? [join(this.folder, 'node_modules/.bin', name)] : [...command, 'run', name];
    return this.#run([...program, ...args]);
  }

  async #install(args) {
    // To build a git dependency, npm installs in a clone, where the project's settings do not apply.
    const env = { ...ENV, 'npm_config_@countersign:registry': this.scopeRegistry.url };
    await this.#run([...this.manager.command, ...args], { env, timeout: 300_000 });
    const { requests } = this.scopeRegistry;
    if (requests.length > 0) throw new Error(`The install asked a registry for ${requests.join(', ')}.`);
  }

  #run(command, options) {
    return run(command, { cwd: this.folder, env: ENV, ...options });
  }
}
