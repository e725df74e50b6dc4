export { argumentsText } from './arguments-text.js';
export { createValueChecker } from './check-value.js';
export { describeIssues, joinIssues } from './describe-issues.js';
export { formatPath } from './format-path.js';
export { nearestName } from './nearest-name.js';
export { createArgumentReader } from './read-arguments.js';
export { sameArguments } from './same-arguments.js';
