// Installs and builds whatever is missing, so that `npm start` and `npm test` each work alone in a fresh clone.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { node, npm } from './commands.js';
import { readJson, root } from './workspaces.js';

/** Optional packages are left out: most are binaries for other platforms. */
function isInstalled() {
  return Object.entries(readJson(root, 'package-lock.json').packages).every(([path, locked]) => {
    if (!path.includes('node_modules/') || locked.optional || locked.devOptional) return true;
    if (!existsSync(join(root, path, 'package.json'))) return false;
    return locked.link || readJson(root, path, 'package.json').version.replace(/^v/, '') === locked.version;
  });
}

// Progress goes to stderr, so that stdout is the command's own.
const options = { cwd: root, stdio: ['ignore', 2, 2] };

try {
  if (!isInstalled()) {
    console.error('Installing dependencies and building.');
    npm(['install', '--no-save', '--include=dev', '--prefer-offline', '--no-audit', '--no-fund'], options);
  }
  node(['scripts/build.js'], options);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
