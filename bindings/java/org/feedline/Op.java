package org.feedline;

import com.sun.jna.Pointer;
import java.util.LinkedHashMap;
import java.util.Map;

/** One step of {@link Dataset#map}. Immutable. */
public final class Op {
  // Never closed: it lives as long as the op.
  final Handle handle;
  // How C takes this op as an option of another.
  final String json;

  private Op(String name, Map<String, ?> options) {
    Map<String, Object> call = new LinkedHashMap<>(options);
    call.values().removeIf(value -> value == null);
    call.put("op", name);
    json = Options.json(call);
    Pointer op = C.pointer(made -> C.fl_op_create(C.text(name), Options.of(options), made));
    handle = new Handle("op", op, C::fl_op_free);
  }

  /** The name is Python's without "fl.", as in "image.decode". */
  public static Op of(String name) {
    return of(name, Map.of());
  }

  /** The options are Python's keywords. One that takes ops takes an Op or a List of them. */
  public static Op of(String name, Map<String, ?> options) {
    return new Op(name, options);
  }

  /** The op's name and options, as a call in Python. */
  @Override
  public String toString() {
    return handle.share(self -> C.ownedString(text -> C.fl_op_describe(self, text)));
  }
}
