package org.feedline;

import com.sun.jna.Pointer;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;

/** A C handle, which is freed when closed or unreachable, and never while it is in use. */
final class Handle {
  // Fair, so that closing gets its turn between a busy thread's calls.
  private final ReadWriteLock lock = new ReentrantReadWriteLock(true);
  private final String kind;
  private final Cleaner.Cleanable freeing;
  private Pointer pointer;

  Handle(String kind, Pointer pointer, Consumer<Pointer> free) {
    this.kind = kind;
    this.pointer = pointer;
    freeing = C.CLEANER.register(this, () -> free.accept(pointer));
  }

  <T> T share(Function<Pointer, T> call) {
    return use(lock.readLock(), call);
  }

  <T> T own(Function<Pointer, T> call) {
    return use(lock.writeLock(), call);
  }

  void close() {
    lock.writeLock().lock();
    pointer = null;
    freeing.clean();
    lock.writeLock().unlock();
  }

  private <T> T use(Lock turn, Function<Pointer, T> call) {
    turn.lock();
    try {
      if (pointer == null) throw new IllegalStateException("the " + kind + " is closed");
      return call.apply(pointer);
    } finally {
      turn.unlock();
      Reference.reachabilityFence(this);
    }
  }
}
