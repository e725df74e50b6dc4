import { describe } from '@jest/globals';
import { postgresStore, sqliteStore } from '@countersign/store';
import { describeApprovalFaults } from '../../loop/test/approval-faults.js';
import { describePostgres } from './support/postgres.js';
import { closingAfterEach, newSchema, temporaryFiles, temporaryPostgres } from './support/stores.js';

const closing = closingAfterEach();

describe('sqliteStore', () => {
  const newFile = temporaryFiles();
  describeApprovalFaults('SQLite', () => closing(sqliteStore(newFile())));
});

describePostgres('postgresStore', () => {
  const server = temporaryPostgres();
  describeApprovalFaults('PostgreSQL', () => closing(postgresStore(server().url, { schema: newSchema() })));
});
