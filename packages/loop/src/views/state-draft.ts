import type { JsonObject } from '@countersign/core';
import { cloneJson, setOwn, toJsonValue } from '@countersign/core/internal';
import type { StateChanges } from '../log/log-event.js';

/** One call's private draft of the session's state. A key is copied when it is first read, so large ones cost nothing. */
export class StateDraft {
  readonly view: JsonObject = {};

  constructor(private readonly before: Readonly<JsonObject>) {
    for (const [key, value] of Object.entries(before)) {
      const set = (next: unknown): void =>
        void Object.defineProperty(this.view, key, {
          value: next,
          writable: true,
          enumerable: true,
          configurable: true,
        });
      const get = (): unknown => (set(cloneJson(value)), this.view[key]);
      Object.defineProperty(this.view, key, { get, set, enumerable: true, configurable: true });
    }
  }

  /** Only the keys that changed, so that calls which ran together do not undo each other. Throws for what is not JSON. */
  changes(): StateChanges | undefined {
    const set: JsonObject = {};
    const fields = new Map(Object.entries(Object.getOwnPropertyDescriptors(this.view)));
    const isKept = (key: string): boolean => (fields.get(key)?.get ?? fields.get(key)?.value) !== undefined;
    for (const [key, { value }] of fields) {
      if (value === undefined) continue;
      const json = toJsonValue(value, 'result');
      if (!Object.hasOwn(this.before, key) || JSON.stringify(json) !== JSON.stringify(this.before[key]))
        setOwn(set, key, json);
    }
    const removed = Object.keys(this.before).filter((key) => !isKept(key));
    return removed.length + Object.keys(set).length > 0 ? { set, removed } : undefined;
  }
}
