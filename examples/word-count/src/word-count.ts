import { Param, Tool } from '@countersign/decorators';
import { MaxLength } from 'class-validator';

@Tool({ name: 'word_count', description: 'Count the words in a text.', readOnly: true })
export class WordCount {
  @Param('Text to count.') @MaxLength(100_000) text!: string;
  @Param('Count each word once.') unique: boolean = false;

  execute(): { words: number } {
    const words = this.text.match(/\S+/g) ?? [];
    return { words: this.unique ? new Set(words).size : words.length };
  }
}
