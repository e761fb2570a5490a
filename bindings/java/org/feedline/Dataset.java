package org.feedline;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntBiFunction;

/**
 * An immutable sequence of samples. Thread-safe. Closing one is optional, and leaves the datasets
 * and loaders that were made from it working.
 */
public final class Dataset implements AutoCloseable {
  final Handle handle;

  private Dataset(Pointer dataset) {
    handle = new Handle("dataset", dataset, C::fl_dataset_free);
  }

  public static Dataset open(String path) {
    return open(path, Map.of());
  }

  /** Beside the reader's own options, "format" names the reader and "path" adds further paths. */
  public static Dataset open(String path, Map<String, ?> options) {
    String first = path == null ? null : C.text(path);
    return new Dataset(C.pointer(opened -> C.fl_open(first, Options.of(options), opened)));
  }

  public long size() {
    return handle.share(self -> C.number(size -> C.fl_dataset_size(self, size)));
  }

  /** The schema and the metadata, as JSON. */
  public String describe() {
    return handle.share(self -> C.ownedString(json -> C.fl_dataset_describe(self, json)));
  }

  /** A line for each thing that is done to read a sample. For people. */
  public String explain() {
    return handle.share(self -> C.ownedString(text -> C.fl_dataset_explain(self, text)));
  }

  /** One sample, whose tensors have no batch axis. */
  public Batch get(long index) {
    return new Batch(call((self, sample) -> C.fl_dataset_read(self, index, sample)));
  }

  /** Only these fields. The others are not read. */
  public Dataset select(String... fields) {
    return new Dataset(call((self, view) -> C.fl_dataset_select(self, C.strings(fields), view)));
  }

  /** Four samples in each image. The options are Python's, of which "size" is required. */
  public Dataset mosaic(Map<String, ?> options) {
    return new Dataset(call((self, view) -> C.fl_dataset_mosaic(self, Options.of(options), view)));
  }

  /** Every tile of each sample's arrays. The options are Python's, of which "shape" is required. */
  public Dataset patches(Map<String, ?> options) {
    return new Dataset(call((self, view) -> C.fl_dataset_patches(self, Options.of(options), view)));
  }

  /** Rows of several documents. The options are Python's, of which "fields" and "length" are required. */
  public Dataset pack(Map<String, ?> options) {
    return new Dataset(call((self, view) -> C.fl_dataset_pack(self, Options.of(options), view)));
  }

  /** All samples, so many times over. */
  public Dataset repeat(long times) {
    return new Dataset(call((self, view) -> C.fl_dataset_repeat(self, times, view)));
  }

  public Dataset map(String field, Op... ops) {
    return map(field, List.of(ops), Map.of());
  }

  public Dataset map(String field, List<Op> ops, Map<String, ?> options) {
    List<Op> held = List.copyOf(ops);
    try (Memory chain = new Memory((held.size() + 1L) * Native.POINTER_SIZE)) {
      for (int i = 0; i < held.size(); ++i)
        chain.setPointer((long) i * Native.POINTER_SIZE, held.get(i).handle.share(op -> op));
      Pointer words = Options.of(options);
      return new Dataset(call(
          (self, view) -> C.fl_dataset_map(self, C.text(field), chain, held.size(), words, view)));
    } finally {
      Reference.reachabilityFence(held);
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  /** The handle that a function makes of this dataset. */
  Pointer call(ToIntBiFunction<Pointer, PointerByReference> function) {
    return handle.share(self -> C.pointer(result -> function.applyAsInt(self, result)));
  }
}
