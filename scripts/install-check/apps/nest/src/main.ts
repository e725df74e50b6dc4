import assert from 'node:assert/strict';
import { exercise } from './exercise.js';

void exercise().then((paid) => assert.deepEqual(paid, ['180 by north']));
