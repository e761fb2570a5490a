package org.feedline;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/** Fields of tensors. It needs no closing: memory lives for as long as it can be reached. */
public final class Batch {
  private record Field(List<Tensor> tensors, boolean isList) {}

  private final Map<String, Field> fields = new LinkedHashMap<>();
  private final long size;
  private final Tensor index;
  private final Tensor valid;

  /** Takes the tensors, and frees the handle. */
  Batch(Pointer batch) {
    try {
      size = C.number(rows -> C.fl_batch_size(batch, rows));
      index = new Tensor(C.pointer(tensor -> C.fl_batch_index(batch, tensor)));
      valid = new Tensor(C.pointer(tensor -> C.fl_batch_valid(batch, tensor)));
      long count = C.number(result -> C.fl_batch_field_count(batch, result));
      for (long position = 0; position < count; ++position) takeField(batch, position);
    } finally {
      C.fl_batch_free(batch);
    }
  }

  public long size() {
    return size;
  }

  public List<String> fields() {
    return List.copyOf(fields.keySet());
  }

  /** A stacked or padded field. */
  public Tensor get(String name) {
    if (field(name).isList())
      throw new IllegalArgumentException("field '" + name + "' is a list: use list()");
    return field(name).tensors().get(0);
  }

  /** A field of variable shape, or text. */
  public List<Tensor> list(String name) {
    if (!field(name).isList())
      throw new IllegalArgumentException("field '" + name + "' is one tensor: use get()");
    return field(name).tensors();
  }

  /** int64: the sample in each row. */
  public Tensor index() {
    return index;
  }

  /** bool: false for filler rows, and where another sample replaces a bad one. */
  public Tensor valid() {
    return valid;
  }

  private Field field(String name) {
    Field field = fields.get(name);
    if (field == null) throw new NoSuchElementException("no field '" + name + "' in " + fields());
    return field;
  }

  private void takeField(Pointer batch, long position) {
    PointerByReference found = new PointerByReference();
    long items = C.number(count -> C.fl_batch_field(batch, position, found, count));
    Pointer name = found.getValue();
    List<Tensor> tensors = new ArrayList<>();
    if (items < 0) tensors.add(new Tensor(C.pointer(one -> C.fl_batch_tensor(batch, name, one))));
    while (tensors.size() < items)
      tensors.add(new Tensor(C.pointer(one -> C.fl_batch_item(batch, name, tensors.size(), one))));
    fields.put(name.getString(0, C.UTF_8), new Field(List.copyOf(tensors), items >= 0));
  }
}
