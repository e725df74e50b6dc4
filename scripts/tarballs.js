// npm run tarballs -- [folder]
import { resolve } from 'node:path';
import { pack } from './pack.js';

const destination = resolve(process.env.INIT_CWD ?? '.', process.argv[2] ?? 'dist');
console.log(pack(destination).join('\n'));
