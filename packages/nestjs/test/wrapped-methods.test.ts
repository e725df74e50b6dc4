import { describe, expect, it } from '@jest/globals';
import { BaseTool } from '@countersign/core';
import { Approval, Tool } from '@countersign/decorators';
import { Injectable, SetMetadata, UseGuards, UseInterceptors, UsePipes } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ann, boot, mia, Roles, RolesGuard } from './app.js';

const wrap = (inner) =>
  function (...args) {
    return inner.apply(this, args);
  };
const WRAPPERS = {
  assigns: (_, __, descriptor) => void (descriptor.value = wrap(descriptor.value)),
  'returns a descriptor': (_, __, descriptor) => ({ ...descriptor, value: wrap(descriptor.value) }),
  'makes a proxy': (_, __, descriptor) => void (descriptor.value = new Proxy(descriptor.value, {})),
  'inherits metadata': (_, __, descriptor) => {
    descriptor.value = Object.setPrototypeOf(wrap(descriptor.value), descriptor.value);
  },
  'copies metadata': (_, __, descriptor) => {
    const inner = descriptor.value;
    descriptor.value = wrap(inner);
    for (const key of Reflect.getMetadataKeys(inner)) {
      Reflect.defineMetadata(key, Reflect.getMetadata(key, inner), descriptor.value);
    }
  },
};
const Timed = () => WRAPPERS.assigns;
const globalRoles = { provide: APP_GUARD, useClass: RolesGuard };
const ordersOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, i) => ordersOf(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));

/** Enhancers that note their names in `steps`. */
function tracing() {
  const steps = [];
  return {
    steps,
    guard: (name) => ({ canActivate: () => steps.push(name) > 0 }),
    pipe: (name) => ({ transform: (value) => (steps.push(name), value) }),
    interceptor: (name) => ({ intercept: (_, next) => (steps.push(name), next.handle()) }),
  };
}

/** A provider whose `wipe` has `decorators`, as if written from top to bottom. */
function toolsWith(decorators, steps) {
  class Tools {
    wipe() {
      steps.push('handler');
    }
  }
  const descriptor = Object.getOwnPropertyDescriptor(Tools.prototype, 'wipe');
  Object.defineProperty(Tools.prototype, 'wipe', Reflect.decorate(decorators, Tools.prototype, 'wipe', descriptor));
  return Tools;
}

/** Only a manager may call `name`. Gives the steps of the manager's call. */
async function stepsForManager(setup, steps, name = 'wipe') {
  const { call } = await boot(setup);
  expect(await call(name, {}, ann)).toMatchObject({ status: 'denied', reason: 'forbidden' });
  expect(steps.splice(0)).not.toContain('handler');
  await call(name, {}, mia);
  return steps;
}

describe.each(Object.entries(WRAPPERS))('a wrapper that %s', (_, wrapper) => {
  it.each(ordersOf(['wrapper', 'tool', 'enhancers', 'roles']))(
    'leaves each guard, pipe and interceptor to run once, under %s, %s, %s, %s',
    async (...order) => {
      const { steps, guard, pipe, interceptor } = tracing();
      const decorators = {
        wrapper,
        tool: Tool({ inputSchema: {} }),
        enhancers: [
          UseGuards(RolesGuard, guard('guard')),
          UsePipes(pipe('pipe')),
          UseInterceptors(interceptor('around')),
        ],
        roles: Roles('manager'),
      };
      const providers = [
        toolsWith(
          order.flatMap((name) => decorators[name]),
          steps,
        ),
      ];
      expect(await stepsForManager({ providers }, steps)).toEqual(['guard', 'pipe', 'around', 'handler']);
    },
  );
});

describe('a wrapped method', () => {
  it('keeps the guards on both sides of each wrapper, in the order that Nest gives them', async () => {
    const { steps, guard } = tracing();
    @Injectable()
    class Tools {
      @UseGuards(guard('4'))
      @Timed()
      @UseGuards(guard('3'))
      @Roles('manager')
      @Timed()
      @Tool()
      @UseGuards(guard('2'))
      @Timed()
      @UseGuards(guard('1'))
      @Roles('agent')
      wipe() {}
    }
    expect(await stepsForManager({ providers: [Tools, globalRoles] }, steps)).toEqual(['1', '2', '3', '4']);
  });

  it("is not changed for the app's routes, and an unwrapped one is given to guards as it is", async () => {
    const handlers = [];
    const spy = { canActivate: (context) => handlers.push(context.getClass(), context.getHandler()) > 0 };
    @Injectable()
    class Tools {
      @Tool() @UseGuards(spy) plain() {}
      @Timed() @Tool() @SetMetadata('isPublic', true) wrapped() {}
    }
    await (await boot({ providers: [Tools] })).call('plain');
    expect(handlers[0]).toBe(Tools);
    expect(handlers[1]).toBe(Tools.prototype.plain);
    expect(Reflect.getMetadataKeys(Tools.prototype.wrapped)).toEqual([]);
  });
});

it('keeps the guards of a class that a decorator replaces', async () => {
  const steps = [];
  const Traced = () => (type) => new Proxy(type, {});
  @Traced()
  @UseGuards(RolesGuard)
  @Roles('manager')
  class Tools {
    @Tool() wipe() {
      steps.push('handler');
    }
  }
  expect(await stepsForManager({ providers: [Tools] }, steps)).toEqual(['handler']);
});

describe('a subclass', () => {
  function parent() {
    const { steps, guard, pipe } = tracing();
    const shared = guard('parent');
    @Injectable()
    class Parent {
      @Timed() @Tool() @UseGuards(RolesGuard, shared) @UsePipes(pipe('pipe')) @Roles('manager') wipe() {
        steps.push('handler');
      }
    }
    return { Parent, steps, guard, pipe, shared };
  }

  it('keeps everything on a method that it inherits', async () => {
    const { Parent, steps } = parent();
    class Child extends Parent {}
    expect(await stepsForManager({ providers: [Child] }, steps)).toEqual(['parent', 'pipe', 'handler']);
  });

  it('keeps everything on a method that it overrides', async () => {
    const { Parent, steps } = parent();
    class Child extends Parent {
      wipe() {
        steps.push('handler');
      }
    }
    expect(await stepsForManager({ providers: [Child] }, steps)).toEqual(['parent', 'parent', 'pipe', 'handler']);
  });

  it.each([
    ['a mark that lets everyone in', SetMetadata('public', true)],
    ['a weaker role', Roles('agent')],
  ])('does not open a method that it overrides with %s that its parent had', async (_, opening) => {
    const steps = [];
    class Auth extends RolesGuard {
      canActivate = (context) => Reflect.getMetadata('public', context.getHandler()) ?? super.canActivate(context);
    }
    @Roles('manager')
    class Child extends toolsWith([Tool(), opening], steps) {
      wipe() {
        steps.push('handler');
      }
    }
    const { call } = await boot({ providers: [Child, { provide: APP_GUARD, useClass: Auth }] });
    const both = { ...mia, roles: ['agent', 'manager'] };
    expect([(await call('wipe')).status, (await call('wipe', {}, both)).status, steps]).toEqual([
      'denied',
      'ok',
      ['handler'],
    ]);
  });

  it('adds to the guards of a tool that it declares again, and replaces its pipes', async () => {
    const { Parent, steps, guard, pipe, shared } = parent();
    class Child extends Parent {
      @Tool() @UseGuards(shared, guard('child')) @UsePipes(pipe('own pipe')) @Roles('manager') wipe() {
        steps.push('handler');
      }
    }
    expect(await stepsForManager({ providers: [Child] }, steps)).toEqual(['parent', 'child', 'own pipe', 'handler']);
  });

  it("does not start if it declares a tool again without the parent's metadata", async () => {
    class Child extends parent().Parent {
      @Tool() wipe() {}
    }
    await expect(boot({ providers: [Child] })).rejects.toThrow(/Child\.wipe: .*"roles"/);
  });
});

describe('a class that is a tool', () => {
  const TimedClass = () => (type) => void (type.prototype.execute = wrap(type.prototype.execute));

  it('keeps the guards of an execute that a class decorator wraps', async () => {
    const steps = [];
    @TimedClass()
    @Tool()
    class Wipe {
      @UseGuards(RolesGuard) @Roles('manager') execute() {
        steps.push('handler');
      }
    }
    expect(await stepsForManager({ providers: [Wipe] }, steps)).toEqual(['handler']);
  });

  it('keeps the guards of a wrapped execute that has @Approval', async () => {
    const steps = [];
    @Tool()
    class Wipe {
      @Timed() @Approval('never') @UseGuards(RolesGuard) @Roles('manager') execute() {
        steps.push('handler');
      }
    }
    expect(await stepsForManager({ providers: [Wipe] }, steps)).toEqual(['handler']);
  });

  it("keeps the guards of a BaseTool's call that a subclass overrides", async () => {
    const steps = [];
    class Guarded extends BaseTool {
      name = 'wipe';
      description = 'Wipe.';
      inputSchema = {};
      @UseGuards(RolesGuard) @Roles('manager') call() {}
    }
    class Wipe extends Guarded {
      call() {
        steps.push('handler');
      }
    }
    expect(await stepsForManager({ providers: [Wipe] }, steps)).toEqual(['handler']);
  });

  it('does not start if it overrides execute without the metadata of its parent', async () => {
    class Guarded {
      @UseGuards(RolesGuard) @Roles('manager') execute() {}
    }
    @Tool()
    class Wipe extends Guarded {
      execute() {}
    }
    await expect(boot({ providers: [Wipe] })).rejects.toThrow(/Wipe\.execute: .*"roles"/);
  });
});
