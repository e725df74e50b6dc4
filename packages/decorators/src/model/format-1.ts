// How the version that wrote format 1 read a class. Its requests hold the fingerprint of that schema and the input
// that it built, and they are checked and run by it. So the mistakes here are kept on purpose: change nothing.
import { pluginPropertiesOf, writtenPropertyOf } from './api-property.js';
import { suggestedContainer } from './container.js';
import { answerOf } from './probe-transform.js';
import { AS_WORD } from './query-text.js';
import { settingsOf } from './settings.js';
import { declaredShape, firstAnswer } from './shape.js';
import {
  fromAllow,
  fromDefault,
  fromLooseRules,
  fromReflection,
  fromRules,
  fromTypeDecorator,
  resolveLazy,
  shapeOfRecorded,
  type TypeSource,
} from './type-sources.js';
import type { Edition, Settings } from './types.js';

const fromSwagger: TypeSource = ({ api }) => shapeOfRecorded([resolveLazy(api.items?.type ?? api.type)].flat()[0]);

const SOURCES = [fromTypeDecorator, fromRules, fromReflection, fromSwagger, fromLooseRules, fromDefault, fromAllow];

const edition: Edition = {
  readsUnvalidatedClasses: false,
  apiPropertyOf: (type, property) => ({ ...pluginPropertiesOf(type)[property], ...writtenPropertyOf(type, property) }),
  placeholderIn: ({ steady }) => steady,
  startsAsNull: ({ initial }) => initial === null,
  hintsOf: () => ({}),
  documentedRulesOf: () => [],
  shapeOf(field) {
    const container = suggestedContainer(field, Boolean(field.api.isArray) || field.api.type === 'array');
    if (field.param?.type !== undefined) return { shape: declaredShape(field, container), isGuessed: false };
    const item = firstAnswer(SOURCES, field, container);
    if (!item) throw new TypeError('its type is unknown.');
    return { shape: container ? { kind: container, item } : item, isGuessed: false };
  },
  textFormOf(field, shape) {
    if (shape.kind !== 'scalar' || shape.types.join() !== 'boolean' || answerOf(field, true) === true) return undefined;
    const readsWords = answerOf(field, 'true') === true && answerOf(field, 'false') === false;
    return readsWords ? { ...AS_WORD, writesNull: true } : undefined;
  },
};

export const FORMAT_1: Settings = { ...settingsOf(), edition };
