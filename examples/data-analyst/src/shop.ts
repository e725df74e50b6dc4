import Database from 'libsql';

/** Made-up data: 3,000 invoices, of which every third is unpaid and overdue. */
const SHOP = `
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS ar_documents (
    number TEXT PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    cents INTEGER NOT NULL,
    due_on TEXT NOT NULL,
    paid_on TEXT,
    reminders INTEGER NOT NULL DEFAULT 0
  );
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)
  INSERT OR IGNORE INTO customers SELECT i, 'Customer ' || i FROM n;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
  INSERT OR IGNORE INTO ar_documents (number, customer_id, cents, due_on, paid_on)
  SELECT printf('INV-%05d', i), 1 + i % 50, 1000 + i * 37 % 90000, '2024-06-30', iif(i % 3, '2024-06-20', NULL) FROM n;
  COMMIT;`;

/** What the schema does not say. `find_tables` searches these too. */
export const NOTES = { ar_documents: 'Invoices sent to customers. One is unpaid while paid_on is null.' };

/** Creates the shop's database, and leaves one that exists as it is. */
export function createShop(path: string): void {
  const database = new Database(path);
  try {
    database.exec(SHOP);
  } finally {
    database.close();
  }
}
