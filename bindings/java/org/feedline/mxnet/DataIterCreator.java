package org.feedline.mxnet;

import com.sun.jna.Pointer;
import com.sun.jna.PointerType;

/** Makes one kind of iterator. It needs no freeing. */
public final class DataIterCreator extends PointerType {
  /** Null, until a call that makes one fills it in. */
  public DataIterCreator() {}

  public DataIterCreator(Pointer pointer) {
    super(pointer);
  }
}
