package org.feedline;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.StringArray;
import com.sun.jna.ptr.PointerByReference;
import java.lang.ref.Cleaner;
import java.util.Map;
import java.util.function.ToIntFunction;

/** The functions of feedline.h. */
final class C {
  static final int OK = 0;
  static final int TIMEOUT = 2;
  static final String UTF_8 = "UTF-8";
  static final Cleaner CLEANER = Cleaner.create();

  static {
    Native.register(
        C.class,
        NativeLibrary.getInstance("feedline_c", Map.of(Library.OPTION_STRING_ENCODING, UTF_8)));
  }

  private C() {}

  static int check(int status) {
    if (status < 0) throw new FeedlineException(status, fl_last_error().getString(0, UTF_8));
    return status;
  }

  /** The pointer that a call leaves in its last argument. */
  static Pointer pointer(ToIntFunction<PointerByReference> call) {
    PointerByReference result = new PointerByReference();
    check(call.applyAsInt(result));
    return result.getValue();
  }

  static long number(ToIntFunction<long[]> call) {
    long[] result = new long[1];
    check(call.applyAsInt(result));
    return result[0];
  }

  static String ownedString(ToIntFunction<PointerByReference> call) {
    Pointer string = pointer(call);
    try {
      return string.getString(0, UTF_8);
    } finally {
      fl_string_free(string);
    }
  }

  /** Refuses what C would take for the end of a string. */
  static String text(String text) {
    if (text.indexOf('\0') >= 0) throw new IllegalArgumentException("a string holds a NUL");
    return text;
  }

  static Pointer strings(String... strings) {
    for (String string : strings) text(string);
    return new StringArray(strings, UTF_8);
  }

  static native Pointer fl_last_error();

  static native void fl_string_free(Pointer string);

  static native int fl_open(String path, Pointer options, PointerByReference dataset);

  static native int fl_dataset_size(Pointer dataset, long[] size);

  static native int fl_dataset_describe(Pointer dataset, PointerByReference json);

  static native int fl_dataset_explain(Pointer dataset, PointerByReference text);

  static native int fl_dataset_read(Pointer dataset, long index, PointerByReference sample);

  static native int fl_dataset_select(Pointer dataset, Pointer fields, PointerByReference selected);

  static native int fl_dataset_mosaic(Pointer dataset, Pointer options, PointerByReference mosaics);

  static native int fl_dataset_patches(
      Pointer dataset, Pointer options, PointerByReference patches);

  static native int fl_dataset_pack(Pointer dataset, Pointer options, PointerByReference packed);

  static native int fl_dataset_repeat(Pointer dataset, long times, PointerByReference repeated);

  static native int fl_dataset_map(
      Pointer dataset, String field, Pointer ops, long count, Pointer options,
      PointerByReference mapped);

  static native void fl_dataset_free(Pointer dataset);

  static native int fl_op_create(String name, Pointer options, PointerByReference op);

  static native int fl_op_describe(Pointer op, PointerByReference text);

  static native void fl_op_free(Pointer op);

  static native int fl_loader_create(Pointer dataset, Pointer options, PointerByReference loader);

  static native int fl_loader_size(Pointer loader, long[] steps);

  static native int fl_loader_start(Pointer loader);

  static native int fl_loader_next(Pointer loader, double timeout, PointerByReference batch);

  static native int fl_loader_set_epoch(Pointer loader, long epoch);

  static native int fl_loader_describe(Pointer loader, PointerByReference json);

  static native int fl_loader_explain(Pointer loader, PointerByReference text);

  static native int fl_loader_state(Pointer loader, PointerByReference json);

  static native int fl_loader_load_state(Pointer loader, String json);

  static native void fl_loader_free(Pointer loader);

  static native int fl_batch_size(Pointer batch, long[] rows);

  static native int fl_batch_field_count(Pointer batch, long[] count);

  static native int fl_batch_field(Pointer batch, long at, PointerByReference name, long[] items);

  static native int fl_batch_tensor(Pointer batch, Pointer field, PointerByReference tensor);

  static native int fl_batch_item(Pointer batch, Pointer field, long at, PointerByReference tensor);

  static native int fl_batch_index(Pointer batch, PointerByReference tensor);

  static native int fl_batch_valid(Pointer batch, PointerByReference tensor);

  static native void fl_batch_free(Pointer batch);

  static native int fl_tensor_dtype(Pointer tensor, PointerByReference dtype);

  static native int fl_tensor_shape(Pointer tensor, int[] rank, PointerByReference extents);

  static native int fl_tensor_device(Pointer tensor, PointerByReference kind, int[] id);

  static native int fl_tensor_data(Pointer tensor, PointerByReference data, long[] bytes);

  static native int fl_tensor_string(
      Pointer tensor, long at, PointerByReference data, long[] bytes);

  static native void fl_tensor_free(Pointer tensor);
}
