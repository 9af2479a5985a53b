declare module "native:d1" {
  /** Rows as objects, rows as arrays with the names, only the first row as an object, or no rows. */
  export type Want = 0 | 1 | 2 | 3;
  export type Outcome = [
    rows: any[],
    names: string[],
    milliseconds: number,
    changes: number,
    lastRowId: number,
    changedDatabase: boolean,
    sizeAfter: number,
    rowsRead: number,
    rowsWritten: number,
  ];
  /** Which statement failed, and whether it lacks a table in a database that may need migrations. */
  export type Failure = [cause: string, index: number, unmigrated: boolean];
  /** Runs each text, with the array of values that follows it, in one transaction. Rejects with a Failure. */
  export function query(database: string, statements: unknown[], want: Want): Promise<Outcome[]>;
}
