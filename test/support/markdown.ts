export interface Sample {
  /** The page's line on which the sample starts. */
  readonly line: number;
  /** Padded with empty lines, so that errors carry the page's own line numbers. */
  readonly code: string;
  readonly runs: boolean;
}

interface Block {
  readonly info: string;
  readonly line: number;
  readonly lines: string[];
}

function split(markdown: string): { prose: string; blocks: Block[] } {
  const prose: string[] = [];
  const blocks: Block[] = [];
  let fence: string | undefined;
  markdown.split(/\r?\n/).forEach((text, index) => {
    const [, marks, info = ''] = /^\s*(`{3,}|~{3,})\s*([^`]*?)\s*$/.exec(text) ?? [];
    if (fence === undefined && marks === undefined) {
      prose.push(text);
    } else if (fence === undefined) {
      fence = marks;
      blocks.push({ info, line: index + 2, lines: [] });
    } else if (marks?.startsWith(fence) && info === '') {
      fence = undefined;
    } else {
      blocks.at(-1)!.lines.push(text);
    }
  });
  return { prose: prose.join('\n'), blocks };
}

function toSample(blocks: Block[], runs: boolean): Sample {
  const lines: string[] = [];
  for (const block of blocks) block.lines.forEach((text, i) => (lines[block.line - 1 + i] = text));
  return { line: blocks[0]!.line, code: lines.join('\n'), runs };
}

/** One sample of all `ts` blocks, and one for each `ts no-run` block. */
export function samplesOf(markdown: string): Sample[] {
  const blocks = split(markdown).blocks.filter(({ info }) => /^(ts|typescript)\b/.test(info));
  const stray = blocks.find(({ info }) => info !== 'ts' && info !== 'ts no-run');
  if (stray) throw new Error(`Line ${stray.line - 1}: fence TypeScript as "ts" or "ts no-run", not "${stray.info}".`);
  const joined = blocks.filter(({ info }) => info === 'ts');
  return [
    ...(joined.length > 0 ? [toSample(joined, true)] : []),
    ...blocks.filter(({ info }) => info !== 'ts').map((block) => toSample([block], false)),
  ];
}

/** The text of each `// => text` comment. */
export function promisedOutput(code: string): string[] {
  return [...code.matchAll(/\/\/ => (.*\S)/g)].map((match) => match[1]!);
}

export function relativeLinksOf(markdown: string): string[] {
  const prose = split(markdown).prose.replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]:\s*(\S+)/gm)]
    .map((match) => (match[1] ?? match[2])!)
    .filter((link) => !/^[a-z][a-z+]*:/i.test(link));
}

/** The anchors that GitHub gives to the page's headings. */
export function anchorsOf(markdown: string): string[] {
  const slugs = [...split(markdown).prose.matchAll(/^#+ +(.*\S)/gm)].map((match) =>
    match[1]!
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}
