package org.feedline;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CancellationException;

/**
 * Makes batches on its own threads. Each {@link #iterator} starts the next epoch. Any thread may
 * close it; one that is waiting for a batch then gets an IllegalStateException, and one that is
 * interrupted a CancellationException.
 */
public final class Loader implements AutoCloseable, Iterable<Batch> {
  private static final double POLL_SECONDS = 0.02;

  private final Handle handle;
  private Pass current; // Guarded by the handle.

  /** The options are Python's keywords, such as batch_size and shuffle. */
  public Loader(Dataset dataset, Map<String, ?> options) {
    Pointer loader = dataset.call((of, made) -> C.fl_loader_create(of, Options.of(options), made));
    handle = new Handle("loader", loader, C::fl_loader_free);
  }

  /** The steps of a whole epoch. */
  public long size() {
    return handle.own(self -> C.number(steps -> C.fl_loader_size(self, steps)));
  }

  /** Picks the epoch that the next iterator starts. */
  public void setEpoch(long epoch) {
    handle.own(self -> C.check(C.fl_loader_set_epoch(self, epoch)));
  }

  /** The epoch, the step and the samples that were skipped, as JSON. */
  public String describe() {
    return handle.own(self -> C.ownedString(json -> C.fl_loader_describe(self, json)));
  }

  /** The settings, how each field is collated, and what is done to read a sample. For people. */
  public String explain() {
    return handle.own(self -> C.ownedString(text -> C.fl_loader_explain(self, text)));
  }

  /** Where the run stands, as JSON. It counts a batch that {@code hasNext} has fetched. */
  public String state() {
    return handle.own(self -> C.ownedString(json -> C.fl_loader_state(self, json)));
  }

  /** Makes the next iterator finish the state's epoch. */
  public void loadState(String state) {
    handle.own(self -> C.check(C.fl_loader_load_state(self, C.text(state))));
  }

  @Override
  public Iterator<Batch> iterator() {
    return handle.own(self -> {
      C.check(C.fl_loader_start(self));
      return current = new Pass();
    });
  }

  /** Ends the threads. Batches that were handed out stay valid. */
  @Override
  public void close() {
    handle.close();
  }

  private final class Pass implements Iterator<Batch> {
    private Batch fetched;
    private boolean ended;

    @Override
    public boolean hasNext() {
      while (fetched == null && !ended) {
        if (Thread.currentThread().isInterrupted())
          throw new CancellationException("interrupted while waiting for a batch");
        PointerByReference batch = new PointerByReference();
        int status = handle.own(self -> poll(self, batch));
        if (status == C.OK) fetched = new Batch(batch.getValue());
        ended = status != C.OK && status != C.TIMEOUT;
      }
      return fetched != null;
    }

    @Override
    public Batch next() {
      if (!hasNext()) throw new NoSuchElementException("the epoch is over");
      Batch batch = fetched;
      fetched = null;
      return batch;
    }

    private int poll(Pointer loader, PointerByReference batch) {
      if (current != this)
        throw new IllegalStateException("this iterator is stale: its loader has started another");
      return C.check(C.fl_loader_next(loader, POLL_SECONDS, batch));
    }
  }
}
