package org.feedline;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A dense array in C order, or strings. */
public final class Tensor {
  private final String dtype;
  private final long[] shape;
  private final List<ByteBuffer> buffers = new ArrayList<>();

  /** Owns the handle from here on. */
  Tensor(Pointer tensor) {
    boolean isWrapped = false;
    try {
      dtype = C.pointer(name -> C.fl_tensor_dtype(tensor, name)).getString(0, C.UTF_8);
      int[] rank = new int[1];
      shape =
          C.pointer(extents -> C.fl_tensor_shape(tensor, rank, extents)).getLongArray(0, rank[0]);
      if (holdsStrings()) {
        copyStrings(tensor);
        return;
      }
      Pointer device = C.pointer(kind -> C.fl_tensor_device(tensor, kind, new int[1]));
      if (!device.getString(0, C.UTF_8).equals("cpu"))
        throw new IllegalStateException(this + " is on a GPU, which a buffer cannot view");
      PointerByReference data = new PointerByReference();
      long bytes = C.number(count -> C.fl_tensor_data(tensor, data, count));
      if (bytes > Integer.MAX_VALUE)
        throw new IllegalStateException(this + " is past a buffer's 2 GiB: make batches smaller");
      isWrapped = bytes > 0;
      buffers.add(
          isWrapped ? DirectBuffers.wrap(tensor, data.getValue(), bytes) : ByteBuffer.allocateDirect(0));
    } finally {
      if (!isWrapped) C.fl_tensor_free(tensor);
    }
  }

  /** NumPy's name or "bfloat16"; "str", "bytes" or "json" for strings; "none" for a null. */
  public String dtype() {
    return dtype;
  }

  public long[] shape() {
    return shape.clone();
  }

  /**
   * The elements, without a copy, in the machine's byte order. The memory stays valid for as long
   * as this buffer or any view of it can be reached.
   */
  public ByteBuffer buffer() {
    if (holdsStrings()) throw new IllegalStateException("the tensor holds strings: use bytes()");
    return buffers.get(0).duplicate().order(ByteOrder.nativeOrder());
  }

  /** One of the tensor's strings. */
  public byte[] bytes(int position) {
    if (!holdsStrings()) throw new IllegalStateException(this + " holds no strings: use buffer()");
    return buffers.get(position).array().clone();
  }

  /** The only string, as text. */
  public String text() {
    if (shape.length > 0) throw new IllegalStateException(this + " is not one string");
    return new String(bytes(0), StandardCharsets.UTF_8);
  }

  @Override
  public String toString() {
    return dtype + " " + Arrays.toString(shape);
  }

  private boolean holdsStrings() {
    return dtype.equals("str") || dtype.equals("bytes") || dtype.equals("json");
  }

  private void copyStrings(Pointer tensor) {
    PointerByReference data = new PointerByReference();
    while (buffers.size() < (shape.length == 0 ? 1 : shape[0])) {
      int bytes =
          Math.toIntExact(C.number(n -> C.fl_tensor_string(tensor, buffers.size(), data, n)));
      buffers.add(
          ByteBuffer.wrap(bytes > 0 ? data.getValue().getByteArray(0, bytes) : new byte[0]));
    }
  }
}
