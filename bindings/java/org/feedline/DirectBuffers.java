package org.feedline;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Makes direct buffers on tensors' memory, and frees each tensor when its buffer is unreachable. A
 * view keeps its buffer reachable.
 *
 * <p>The collector cannot see that memory, and a training loop makes little garbage. So this asks
 * for a collection whenever the memory in use has grown, as the JDK does for its own direct buffers.
 */
final class DirectBuffers {
  private static final long LEAST_GROWTH = 256L << 20;

  private static final AtomicLong bytesInUse = new AtomicLong();
  private static long bytesSinceCollection;

  private DirectBuffers() {}

  /** Owns the tensor from here on. */
  static ByteBuffer wrap(Pointer tensor, Pointer data, long bytes) {
    ByteBuffer buffer = data.getByteBuffer(0, bytes);
    C.CLEANER.register(buffer, () -> {
      C.fl_tensor_free(tensor);
      bytesInUse.addAndGet(-bytes);
    });
    if (isCollectionDue(bytes)) System.gc();
    return buffer;
  }

  /**
   * When half of the memory is new, so that a program that keeps its batches collects rarely.
   */
  private static synchronized boolean isCollectionDue(long bytes) {
    bytesSinceCollection += bytes;
    if (bytesSinceCollection < Math.max(LEAST_GROWTH, bytesInUse.addAndGet(bytes) / 2))
      return false;
    bytesSinceCollection = 0;
    return true;
  }
}
