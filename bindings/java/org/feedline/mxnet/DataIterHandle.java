package org.feedline.mxnet;

import com.sun.jna.Pointer;
import com.sun.jna.PointerType;

/** An iterator, which MXDataIterFree ends. */
public final class DataIterHandle extends PointerType {
  /** Null, until a call that makes one fills it in. */
  public DataIterHandle() {}

  public DataIterHandle(Pointer pointer) {
    super(pointer);
  }
}
