// The docs test is only as good as its reading of a page.
import { expect, it } from '@jest/globals';
import { anchorsOf, promisedOutput, relativeLinksOf, samplesOf } from './support/markdown.js';

const block = (info: string, code: string): string => `\`\`\`${info}\n${code}\n\`\`\`\n`;

it('joins the ts blocks on their own lines, and keeps each no-run block apart', () => {
  const page = block('ts', 'a') + block('ts no-run', 'b') + block('sh', 'c') + block('ts', 'd');
  expect(samplesOf(page)).toEqual([
    { line: 2, code: `\na${'\n'.repeat(9)}d`, runs: true },
    { line: 5, code: '\n\n\n\nb', runs: false },
  ]);
});

it('refuses a fence that would let TypeScript go unchecked', () => {
  expect(() => samplesOf(block('typescript', 'a'))).toThrow('Line 1');
});

it('finds promised output beside and below a statement', () => {
  expect(promisedOutput('log(1); // => 1\nlog(2);\n// => 2 \n// a comment')).toEqual(['1', '2']);
});

it('finds relative links and anchors outside code only', () => {
  const page = `# The \`@Tool\` form\n[a](a.md#b) [c](https://example.com) \`[d](e)\`\n[f]: g.md\n## The Tool form\n`;
  const code = block('sh', '# [h](i.md)');
  expect(relativeLinksOf(page + code)).toEqual(['a.md#b', 'g.md']);
  expect(anchorsOf(page + code)).toEqual(['the-tool-form', 'the-tool-form-1']);
});
