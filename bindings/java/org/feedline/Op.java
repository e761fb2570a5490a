package org.feedline;

import com.sun.jna.Pointer;
import java.util.Map;

/** One step of {@link Dataset#map}. Immutable. */
public final class Op {
  // Never closed: it lives as long as the op.
  final Handle handle;

  private Op(Pointer op) {
    handle = new Handle("op", op, C::fl_op_free);
  }

  /** The name is Python's without "fl.", as in "image.decode". */
  public static Op of(String name) {
    return of(name, Map.of());
  }

  public static Op of(String name, Map<String, ?> options) {
    return new Op(C.pointer(op -> C.fl_op_create(C.text(name), Options.of(options), op)));
  }
}
