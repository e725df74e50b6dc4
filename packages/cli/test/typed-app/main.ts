import { createRuntime } from '@countersign/loop';
import tools from './app.js';
import { report } from './report.js';

void report(createRuntime({ tools }));
