import { Param, Tool, type ToolContext } from '@countersign/decorators';
import { Card, Erased, Flags, Item, Outranked, Patch, Untyped, Update } from './dtos.js';
import type { Search, Size } from './shapes.js';
import { show } from './show.js';

export class Tools {
  @Tool() erased(dto: Erased) {
    return { ...(show({ ...dto }) as object), isCard: dto.source && dto.source instanceof Card };
  }

  @Tool() outranked(dto: Outranked) {
    return show({ ...dto });
  }

  @Tool() untyped(_dto: Untyped) {}

  @Tool() flags(_dto: Flags) {}

  @Tool() update(_dto: Update) {}

  @Tool({ inputSchema: Patch }) patch(_dto: object) {}

  @Tool() search(ctx: ToolContext, search: Search) {
    return show({ search, caller: ctx.principal?.id });
  }

  @Tool() whoami(_dto: Item, ctx: { principal?: { id: string } }) {
    return { caller: ctx.principal?.id };
  }

  /**
   * @param items What to pack.
   * @param size The box.
   */
  @Tool() pack(
    @Param({ name: 'items' }) items: Item[],
    ctx: ToolContext,
    @Param({ name: 'size' }) size?: Size,
    @Param({ name: 'copies' }) copies = 2,
  ) {
    return show({ items, size, copies, caller: ctx.principal?.id });
  }
}

@Tool({ name: 'sum' })
export class Sum {
  @Param() numbers!: number[];

  execute() {
    return { sum: this.numbers.reduce((total, number) => total + number, 0) };
  }
}
