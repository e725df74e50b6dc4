import { toJsonValue } from './to-json-value.js';

const FORMAT: unique symbol = Symbol.for('countersign.outputFormat');

/** A result whose `content` goes to the model as it is. */
export class ToolOutput {
  readonly content: string;

  constructor(content: string) {
    if (typeof content !== 'string') throw new TypeError('ToolOutput takes text. Use ToolOutput.json(value) for data.');
    this.content = content;
    Object.defineProperty(this, FORMAT, { value: 'text', writable: true });
  }

  static json(value: unknown): ToolOutput {
    const output = new ToolOutput('');
    try {
      return Object.assign(output, { content: JSON.stringify(toJsonValue(value, 'result')), [FORMAT]: 'json' });
    } catch (problem) {
      // Thrown from here it would read as the handler's failure, although the handler has done its work.
      return Object.defineProperty(output, 'content', {
        get(): never {
          throw problem;
        },
      });
    }
  }
}

export function formatOfOutput(value: unknown): 'text' | 'json' | undefined {
  return (value as { [FORMAT]?: 'text' | 'json' } | null | undefined)?.[FORMAT];
}
