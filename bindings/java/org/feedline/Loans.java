package org.feedline;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Lends tensors' memory to direct buffers, and takes it back when they are unreachable. A view
 * keeps its buffer reachable.
 *
 * <p>The collector cannot see that memory, and a training loop makes little garbage. So this asks
 * for a collection whenever the loans have grown, as the JDK does for its own direct buffers.
 */
final class Loans {
  private static final long LEAST_GROWTH = 256L << 20;

  private static final AtomicLong outstanding = new AtomicLong();
  private static long lentSinceCollection;

  private Loans() {}

  /** Owns the tensor from here on. */
  static ByteBuffer lend(Pointer tensor, Pointer data, long bytes) {
    ByteBuffer buffer = data.getByteBuffer(0, bytes);
    C.CLEANER.register(buffer, () -> {
      C.fl_tensor_free(tensor);
      outstanding.addAndGet(-bytes);
    });
    if (isCollectionDue(bytes)) System.gc();
    return buffer;
  }

  /**
   * When the new loans are half of all, so that a program that keeps its batches collects rarely.
   */
  private static synchronized boolean isCollectionDue(long bytes) {
    lentSinceCollection += bytes;
    if (lentSinceCollection < Math.max(LEAST_GROWTH, outstanding.addAndGet(bytes) / 2))
      return false;
    lentSinceCollection = 0;
    return true;
  }
}
