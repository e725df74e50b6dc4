import { ToolError, type ToolContext } from '@countersign/core';
import { Param, Tool } from '@countersign/decorators';
import { IsNotEmpty, IsOptional, MaxLength } from 'class-validator';

@Tool({
  name: 'text_stats',
  description: 'Count the words, characters and lines of a text, or of a file in the workspace. Give text or path.',
  readOnly: true,
})
export class TextStats {
  @Param('Text to count.') @IsOptional() @MaxLength(100_000) text?: string;
  @Param('File to count, relative to the workspace.') @IsOptional() @IsNotEmpty() path?: string;
  @Param('Count each word once.') unique: boolean = false;
  @Param('Lower the case of words before comparing them for unique.') lowercase: boolean = false;

  async execute(ctx: ToolContext): Promise<{ words: number; characters: number; lines: number }> {
    const text = await this.read(ctx);
    const words = (this.lowercase ? text.toLowerCase() : text).match(/\S+/g) ?? [];
    const lines = text.split(/\r\n|\r|\n/);
    return {
      words: this.unique ? new Set(words).size : words.length,
      // `text.length` would count an emoji twice.
      characters: [...text].length,
      lines: lines.at(-1) === '' ? lines.length - 1 : lines.length,
    };
  }

  private async read(ctx: ToolContext): Promise<string> {
    const { text, path } = this;
    if (text != null && path == null) return text;
    if (text != null || path == null) throw new ToolError('Give exactly one of text and path.');
    const { data } = await ctx.session.requireSandbox().dispatch({ type: 'files.read', path, encoding: 'utf-8' });
    return data;
  }
}
