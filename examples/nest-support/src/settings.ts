import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const dataFolder = process.env.COUNTERSIGN_DATA || fileURLToPath(new URL('../../.data', import.meta.url));

export const settings = {
  port: Number(process.env.PORT || 3000),
  model: process.env.COUNTERSIGN_MODEL,
  ledgerFile: join(dataFolder, 'ledger.db'),
  sessionsFile: join(dataFolder, 'sessions.db'),
  publicFolder: fileURLToPath(new URL('../../public', import.meta.url)),
};
