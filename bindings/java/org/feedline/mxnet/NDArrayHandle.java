package org.feedline.mxnet;

import com.sun.jna.Pointer;
import com.sun.jna.PointerType;

/** An array, which MXNDArrayFree ends. */
public final class NDArrayHandle extends PointerType {
  /** Null, until a call that makes one fills it in. */
  public NDArrayHandle() {}

  public NDArrayHandle(Pointer pointer) {
    super(pointer);
  }
}
