package org.feedline.mxnet;

import static org.feedline.mxnet.Call.handle;
import static org.feedline.mxnet.Call.invoke;
import static org.feedline.mxnet.Call.out;
import static org.feedline.mxnet.Call.strings;
import static org.feedline.mxnet.Call.text;
import static org.feedline.mxnet.Call.unpack;
import static org.feedline.mxnet.Call.wrap;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * MXNet's data iterators, with the methods of JavaCPP's {@code org.bytedeco.mxnet.global.mxnet}.
 * Each returns 0, or -1 with a message in {@link #MXGetLastError}. Freeing is explicit, and makes
 * the handle null.
 */
public final class mxnet {
  private mxnet() {}

  public static String MXGetLastError() {
    return Call.lastError();
  }

  public static int MXListDataIters(int[] out_size, PointerByReference out_array) {
    return invoke("MXListDataIters", out(out_size), out_array);
  }

  public static int MXListDataIters(IntBuffer out_size, PointerByReference out_array) {
    return invoke("MXListDataIters", out(out_size), out_array);
  }

  public static int MXListDataIters(IntByReference out_size, PointerByReference out_array) {
    return invoke("MXListDataIters", out_size, out_array);
  }

  public static int MXDataIterGetIterInfo(
      DataIterCreator creator, String[] name, String[] description, int[] num_args,
      PointerByReference arg_names, PointerByReference arg_type_infos,
      PointerByReference arg_descriptions) {
    return invoke(
        "MXDataIterGetIterInfo", creator, text(name), text(description), out(num_args), arg_names,
        arg_type_infos, arg_descriptions);
  }

  /** The name and the description are copied with a NUL, as far as they fit. */
  public static int MXDataIterGetIterInfo(
      DataIterCreator creator, byte[] name, byte[] description, int[] num_args,
      PointerByReference arg_names, PointerByReference arg_type_infos,
      PointerByReference arg_descriptions) {
    return invoke(
        "MXDataIterGetIterInfo", creator, text(wrap(name)), text(wrap(description)), out(num_args),
        arg_names, arg_type_infos, arg_descriptions);
  }

  public static int MXDataIterGetIterInfo(
      DataIterCreator creator, ByteBuffer name, ByteBuffer description, IntBuffer num_args,
      PointerByReference arg_names, PointerByReference arg_type_infos,
      PointerByReference arg_descriptions) {
    return invoke(
        "MXDataIterGetIterInfo", creator, text(name), text(description), out(num_args), arg_names,
        arg_type_infos, arg_descriptions);
  }

  public static int MXDataIterGetIterInfo(
      DataIterCreator creator, PointerByReference name, PointerByReference description,
      IntByReference num_args, PointerByReference arg_names, PointerByReference arg_type_infos,
      PointerByReference arg_descriptions) {
    return invoke(
        "MXDataIterGetIterInfo", creator, name, description, num_args, arg_names, arg_type_infos,
        arg_descriptions);
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, String[] keys, String[] vals, DataIterHandle out) {
    return MXDataIterCreateIter(creator, num_param, strings(keys), strings(vals), out);
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, String[] keys, String[] vals,
      PointerByReference out) {
    return MXDataIterCreateIter(creator, num_param, strings(keys), strings(vals), out);
  }

  /** Bytes are UTF-8 strings, with a NUL between each and the next. */
  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, byte[] keys, byte[] vals, DataIterHandle out) {
    return MXDataIterCreateIter(creator, num_param, wrap(keys), wrap(vals), out);
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, byte[] keys, byte[] vals, PointerByReference out) {
    return MXDataIterCreateIter(creator, num_param, wrap(keys), wrap(vals), out);
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, ByteBuffer keys, ByteBuffer vals,
      DataIterHandle out) {
    return MXDataIterCreateIter(creator, num_param, unpack(keys), unpack(vals), out);
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, ByteBuffer keys, ByteBuffer vals,
      PointerByReference out) {
    return MXDataIterCreateIter(creator, num_param, unpack(keys), unpack(vals), out);
  }

  /** The pointers are to arrays of C strings, such as JNA's StringArray. */
  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, Pointer keys, Pointer vals, DataIterHandle out) {
    return invoke("MXDataIterCreateIter", creator, num_param, keys, vals, handle(out));
  }

  public static int MXDataIterCreateIter(
      DataIterCreator creator, int num_param, Pointer keys, Pointer vals, PointerByReference out) {
    return invoke("MXDataIterCreateIter", creator, num_param, keys, vals, out);
  }

  public static int MXDataIterFree(DataIterHandle handle) {
    return Call.free("MXDataIterFree", handle);
  }

  public static int MXDataIterBeforeFirst(DataIterHandle handle) {
    return invoke("MXDataIterBeforeFirst", handle);
  }

  public static int MXDataIterNext(DataIterHandle handle, int[] out) {
    return invoke("MXDataIterNext", handle, out(out));
  }

  public static int MXDataIterNext(DataIterHandle handle, IntBuffer out) {
    return invoke("MXDataIterNext", handle, out(out));
  }

  public static int MXDataIterNext(DataIterHandle handle, IntByReference out) {
    return invoke("MXDataIterNext", handle, out);
  }

  public static int MXDataIterGetPadNum(DataIterHandle handle, int[] pad) {
    return invoke("MXDataIterGetPadNum", handle, out(pad));
  }

  public static int MXDataIterGetPadNum(DataIterHandle handle, IntBuffer pad) {
    return invoke("MXDataIterGetPadNum", handle, out(pad));
  }

  public static int MXDataIterGetPadNum(DataIterHandle handle, IntByReference pad) {
    return invoke("MXDataIterGetPadNum", handle, pad);
  }

  public static int MXDataIterGetData(DataIterHandle handle, NDArrayHandle out) {
    return invoke("MXDataIterGetData", handle, handle(out));
  }

  public static int MXDataIterGetData(DataIterHandle handle, PointerByReference out) {
    return invoke("MXDataIterGetData", handle, out);
  }

  public static int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle out) {
    return invoke("MXDataIterGetLabel", handle, handle(out));
  }

  public static int MXDataIterGetLabel(DataIterHandle handle, PointerByReference out) {
    return invoke("MXDataIterGetLabel", handle, out);
  }

  /** Copies the indices, as far as they fit. {@code out_size} is their whole number. */
  public static int MXDataIterGetIndex(DataIterHandle handle, long[] out_index, long[] out_size) {
    return MXDataIterGetIndex(handle, wrap(out_index), wrap(out_size));
  }

  public static int MXDataIterGetIndex(
      DataIterHandle handle, LongBuffer out_index, LongBuffer out_size) {
    PointerByReference index = out_index == null ? null : new PointerByReference();
    Call.Out size = out(out_size, result -> {
      int count = (int) Math.min(result.getLong(0), out_index.remaining());
      out_index.duplicate().put(index.getValue().getLongArray(0, count));
      out_size.put(out_size.position(), result.getLong(0));
    });
    return invoke("MXDataIterGetIndex", handle, index, size);
  }

  /** The indices are valid until the iterator moves. */
  public static int MXDataIterGetIndex(
      DataIterHandle handle, PointerByReference out_index, LongByReference out_size) {
    return invoke("MXDataIterGetIndex", handle, out_index, out_size);
  }

  /** Copies the extents, as far as they fit. {@code out_dim} is their whole number. */
  public static int MXNDArrayGetShape(NDArrayHandle handle, int[] out_dim, int[] out_pdata) {
    Call.Out extents =
        out(out_pdata,
            result
            -> result.getPointer(0).read(0, out_pdata, 0, Math.min(out_dim[0], out_pdata.length)));
    return invoke("MXNDArrayGetShapeEx", handle, out(out_dim), extents);
  }

  public static int MXNDArrayGetShape(
      NDArrayHandle handle, IntByReference out_dim, PointerByReference out_pdata) {
    return invoke("MXNDArrayGetShape", handle, out_dim, out_pdata);
  }

  public static int MXNDArrayGetDType(NDArrayHandle handle, int[] out_dtype) {
    return invoke("MXNDArrayGetDType", handle, out(out_dtype));
  }

  public static int MXNDArrayGetStorageType(NDArrayHandle handle, int[] out_storage_type) {
    return invoke("MXNDArrayGetStorageType", handle, out(out_storage_type));
  }

  public static int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle out) {
    return invoke("MXNDArrayGetDataNDArray", handle, handle(out));
  }

  public static int MXNDArrayGetAuxNDArray(NDArrayHandle handle, int i, NDArrayHandle out) {
    return invoke("MXNDArrayGetAuxNDArray", handle, i, handle(out));
  }

  /** The memory is valid until the handle is freed. */
  public static int MXNDArrayGetData(NDArrayHandle handle, PointerByReference out_pdata) {
    return invoke("MXNDArrayGetData", handle, out_pdata);
  }

  /** {@code size} counts elements, for which {@code data} must have room. */
  public static int MXNDArraySyncCopyToCPU(NDArrayHandle handle, Pointer data, long size) {
    return invoke("MXNDArraySyncCopyToCPU", handle, data, size);
  }

  public static int MXNDArrayWaitToRead(NDArrayHandle handle) {
    return invoke("MXNDArrayWaitToRead", handle);
  }

  public static int MXNDArrayFree(NDArrayHandle handle) {
    return Call.free("MXNDArrayFree", handle);
  }
}
