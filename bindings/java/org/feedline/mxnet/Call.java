package org.feedline.mxnet;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.PointerType;
import com.sun.jna.StringArray;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/**
 * Calls a function of libfeedline_mxnet. An argument goes as JNA passes it, but for an {@link Out},
 * which stands for a pointer to one result. Buffers are used from their position, and keep it.
 */
final class Call {
  private static final String UTF_8 = "UTF-8";
  private static final NativeLibrary LIBRARY = NativeLibrary.getInstance("feedline_mxnet");

  /** {@code take} gets the address of the result, once the call has succeeded. */
  record Out(Consumer<Pointer> take) {}

  private Call() {}

  static int invoke(String function, Object... arguments) {
    Object[] passed = arguments.clone();
    try (Memory results = new Memory((long) Long.BYTES * arguments.length)) {
      for (int i = 0; i < passed.length; ++i) {
        if (passed[i] instanceof Out) passed[i] = results.share((long) Long.BYTES * i);
      }
      int status = LIBRARY.getFunction(function).invokeInt(passed);
      for (int i = 0; i < passed.length && status == 0; ++i) {
        if (arguments[i] instanceof Out out) out.take().accept((Pointer) passed[i]);
      }
      return status;
    } finally {
      Reference.reachabilityFence(passed);
    }
  }

  static int free(String function, PointerType handle) {
    int status = invoke(function, handle);
    if (status == 0 && handle != null) handle.setPointer(null);
    return status;
  }

  static String lastError() {
    return LIBRARY.getFunction("MXGetLastError").invokePointer(new Object[0]).getString(0, UTF_8);
  }

  /** A null target stays null, which the library refuses with a message. */
  static Out out(Object target, Consumer<Pointer> take) {
    return target == null ? null : new Out(take);
  }

  static Out out(int[] target) {
    return out(target, result -> target[0] = result.getInt(0));
  }

  static Out out(IntBuffer target) {
    return out(target, result -> target.put(target.position(), result.getInt(0)));
  }

  /** An empty handle receives the address. */
  static Out handle(PointerType target) {
    return out(target, result -> target.setPointer(result.getPointer(0)));
  }

  static Out text(String[] target) {
    return out(target, result -> target[0] = result.getPointer(0).getString(0, UTF_8));
  }

  /** Copies the string and its NUL, as far as they fit. */
  static Out text(ByteBuffer target) {
    return out(target, result -> {
      Pointer string = result.getPointer(0);
      int length = (int) Math.min(string.indexOf(0, (byte) 0), target.remaining() - 1);
      if (length >= 0) target.duplicate().put(string.getByteArray(0, length)).put((byte) 0);
    });
  }

  static Pointer strings(String[] strings) {
    if (strings == null) return null;
    // A null follows the last, which the library refuses if the count is too high.
    return new StringArray(strings, UTF_8);
  }

  /** Strings that follow one another, each ended by a NUL or by the buffer's end. */
  static String[] unpack(ByteBuffer packed) {
    if (packed == null) return null;
    return StandardCharsets.UTF_8.decode(packed.duplicate()).toString().split("\0", -1);
  }

  static ByteBuffer wrap(byte[] bytes) {
    return bytes == null ? null : ByteBuffer.wrap(bytes);
  }

  static LongBuffer wrap(long[] numbers) {
    return numbers == null ? null : LongBuffer.wrap(numbers);
  }
}
