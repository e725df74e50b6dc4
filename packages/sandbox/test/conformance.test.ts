import { it } from '@jest/globals';
import { sandboxConformance } from '@countersign/sandbox/testing';
import { describeBoth } from './backends.js';

describeBoth((sandbox) => {
  for (const { name, run } of sandboxConformance(() => sandbox())) it(name, run, 30_000);
});
