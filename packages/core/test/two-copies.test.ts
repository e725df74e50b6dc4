import { beforeAll, describe, expect, it, jest } from '@jest/globals';
import * as ours from '@countersign/core';

let theirs: typeof ours;

beforeAll(() =>
  jest.isolateModulesAsync(async () => {
    theirs = await import('@countersign/core');
  }),
);

describe('with two copies of the package', () => {
  it("each recognises the other's errors", () => {
    expect(theirs.ToolError).not.toBe(ours.ToolError);
    expect(new theirs.ToolError('No stock.')).toBeInstanceOf(ours.ToolError);
    const conflict = new theirs.ToolNameConflictError('Twice.');
    expect(conflict).toBeInstanceOf(ours.ToolNameConflictError);
    expect(conflict).toBeInstanceOf(ours.CountersignError);
    expect([conflict.name, conflict.code]).toEqual(['ToolNameConflictError', 'tool_name_conflict']);
  });

  it('nothing else passes for one of them', () => {
    const namesake = Object.assign(new Error('A password.'), { name: 'ToolError' });
    const others: unknown[] = [namesake, new theirs.CountersignError('closed', 'Closed.'), null, undefined, 'text'];
    expect(others.filter((other) => other instanceof ours.ToolError)).toEqual([]);
    expect(new theirs.CountersignError('closed', 'Closed.')).not.toBeInstanceOf(ours.ToolNameConflictError);
  });

  it("an application's subclass matches only its own instances", () => {
    class OutOfStock extends theirs.ToolError {}
    expect(new OutOfStock()).toBeInstanceOf(ours.ToolError);
    expect(new OutOfStock()).toBeInstanceOf(OutOfStock);
    expect(new theirs.ToolError()).not.toBeInstanceOf(OutOfStock);
  });

  it("each lists the other's tools", () => {
    const search = theirs.defineTool({ name: 'search', inputSchema: {} });
    const find = theirs.defineTool({ name: 'find', inputSchema: {} });
    class Library {
      @find find(): void {}
    }
    class Clock extends theirs.BaseTool {
      name = 'clock';
      inputSchema = {};
      call(): void {}
    }
    const listed: unknown = JSON.parse(ours.toolsToJson([search, new Library(), Clock]));
    expect(listed).toMatchObject([{ name: 'search' }, { name: 'find' }, { name: 'clock' }]);
  });
});
