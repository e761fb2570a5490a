// Both Java interfaces. Its argument is a folder to write to.

import static org.feedline.mxnet.mxnet.*;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import com.sun.jna.StringArray;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.feedline.*;
import org.feedline.mxnet.*;

public class BindingTest {
  static String table;

  static void same(Object actual, Object expected) {
    if (!Objects.deepEquals(actual, expected))
      throw new AssertionError(Arrays.deepToString(new Object[] {actual, "is not", expected}));
  }

  static <E extends RuntimeException> E fails(Class<E> kind, String words, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException error) {
      if (!kind.isInstance(error) || !error.getMessage().contains(words)) throw error;
      return kind.cast(error);
    }
    throw new AssertionError("nothing failed with " + words);
  }

  static List<Long> indices(Iterable<Batch> batches) {
    List<Long> all = new ArrayList<>();
    for (Batch batch : batches) {
      for (LongBuffer index = batch.index().buffer().asLongBuffer(); index.hasRemaining();)
        all.add(index.get());
    }
    return all;
  }

  static void resumes() {
    Map<String, ?> options = Map.of("batch_size", 4, "shuffle", true, "seed", 7);
    try (Dataset rows = Dataset.open(table); Loader first = new Loader(rows, options);
         Loader second = new Loader(rows, options)) {
      same(List.of(rows.size(), first.size()), List.of(10L, 3L));
      same(first.explain().startsWith("loader: shuffled, batches of 4, "), true);
      same(!rows.explain().isEmpty() && first.explain().endsWith(rows.explain()), true);
      Iterator<Batch> batches = first.iterator();
      batches.next();
      second.loadState(first.state());
      List<Long> rest = indices(second);
      same(rest.size(), 6);
      same(indices(() -> batches), rest);
      Iterator<Batch> stale = second.iterator();
      second.iterator();
      fails(IllegalStateException.class, "stale", stale::next);
    }
  }

  static void viewsKeepTheirMemory() throws InterruptedException {
    Dataset rows = Dataset.open(table, Map.of("columns", List.of(1)));
    Loader loader = new Loader(rows, Map.of("batch_size", 2, "repeat", true));
    rows.close();
    Iterator<Batch> batches = loader.iterator();
    FloatBuffer view = batches.next().get("data").buffer().asFloatBuffer().slice(1, 1);
    for (int round = 0; round < 3; ++round) {
      System.gc();
      Thread.sleep(20);
      for (int i = 0; i < 97; ++i) batches.next().get("data").buffer().putLong(-1);
    }
    CompletableFuture<?> reading = CompletableFuture.runAsync(
        ()
            -> fails(
                IllegalStateException.class, "loader is closed",
                () -> batches.forEachRemaining(batch -> {})));
    loader.close();
    loader.close();
    reading.join();
    same(view.get(0), 1.5f);
    fails(IllegalStateException.class, "dataset is closed", rows::size);
  }

  /** 2 GB go by, in batches that make almost no garbage. */
  static void memoryGoesBack(Path folder) throws Exception {
    Path zeros = Files.write(folder.resolve("zeros"), new byte[8 << 20]);
    Dataset records = Dataset.open(zeros.toString(), Map.of("record_bytes", 8 << 20));
    try (Loader loader = new Loader(records, Map.of("repeat", true))) {
      Iterator<Batch> batches = loader.iterator();
      for (int i = 0; i < 256; ++i) same(batches.next().get("record").buffer().limit(), 8 << 20);
    }
    String peak = Files.readString(Path.of("/proc/self/status")).split("VmHWM:")[1].trim();
    if (Long.parseLong(peak.split(" ")[0]) > 1_300_000) throw new AssertionError(peak);
  }

  static void listsAndText(Path folder) {
    Dataset samples = Dataset.open(folder + "/samples.tar", Map.of("ext", List.of("txt", "bin")));
    Op halves = Op.of("array.slice", Map.of("step", 2));
    try (Loader loader = new Loader(samples.map("bin", halves), Map.of("batch_size", 2))) {
      Batch batch = loader.iterator().next();
      same(batch.fields(), List.of("txt", "bin"));
      same(batch.list("txt").stream().map(Tensor::text).toList(), List.of("caf\u00e9", ""));
      same(batch.list("bin").get(0).buffer(), ByteBuffer.wrap("ace".getBytes()));
      same(batch.list("bin").get(1).shape(), new long[] {0});
      fails(IllegalArgumentException.class, "use list()", () -> batch.get("bin"));
    }
    Dataset renamed = Dataset.open(folder + "/zeros", Map.of("format", "file", "field", "a\"b"));
    try (Loader padded = new Loader(renamed, Map.of("batch_size", 1, "pad", Map.of("a\"b", 0)))) {
      same(padded.iterator().next().get("a\"b").shape(), new long[] {1, 8 << 20});
    }
    same(samples.repeat(3).size(), 6L);
    Dataset tiles = samples.patches(Map.of("shape", List.of(2), "fields", List.of("bin")));
    same(tiles.get(1).get("bin").buffer(), ByteBuffer.wrap("cd".getBytes()));
    Dataset rows = samples.pack(Map.of("fields", List.of("bin"), "length", 3, "method", "concat"));
    same(rows.get(0).get("bin").buffer(), ByteBuffer.wrap("abc".getBytes()));
    same(samples.select("txt").get(0).get("txt").text(), "caf\u00e9");
    same(
        fails(FeedlineException.class, "2", () -> samples.get(2)).kind(),
        FeedlineException.Kind.INDEX);
    fails(
        FeedlineException.class, "'batch_size'", () -> new Loader(samples, Map.of("batchsize", 1)));
    fails(FeedlineException.class, "nowh\u00e8re", () -> Dataset.open("nowh\u00e8re"));
    fails(IllegalArgumentException.class, "NUL", () -> Dataset.open(table + "\0x"));
  }

  static DataIterCreator csvCreator() {
    int[] count = new int[1];
    PointerByReference list = new PointerByReference();
    same(MXListDataIters(count, list), 0);
    for (Pointer address : list.getValue().getPointerArray(0, count[0])) {
      DataIterCreator creator = new DataIterCreator(address);
      String[] name = new String[1];
      byte[] cut = new byte[4];
      PointerByReference names = new PointerByReference();
      PointerByReference other = new PointerByReference();
      same(MXDataIterGetIterInfo(creator, name, new String[1], new int[1], names, other, other), 0);
      same(MXDataIterGetIterInfo(creator, cut, new byte[0], new int[1], names, other, other), 0);
      if (!name[0].equals("CSVIter")) continue;
      same(cut, "CSV\0".getBytes());
      same(names.getValue().getStringArray(0, 2), new String[] {"data_csv", "data_shape"});
      return creator;
    }
    throw new AssertionError("there is no CSVIter");
  }

  static void mxnetOverloadsAgree() {
    DataIterCreator csv = csvCreator();
    String[] keys = {"data_csv", "data_shape", "batch_size"};
    String[] values = {table, "(2,)", "6"};
    byte[] packedKeys = String.join("\0", keys).getBytes();
    byte[] packedValues = String.join("\0", values).getBytes();
    DataIterHandle[] made = {new DataIterHandle(), new DataIterHandle(), null};
    PointerByReference address = new PointerByReference();
    same(MXDataIterCreateIter(csv, 4, keys, values, made[0]), -1);
    same(MXDataIterCreateIter(csv, 3, keys, values, made[0]), 0);
    same(MXDataIterCreateIter(csv, 3, packedKeys, packedValues, made[1]), 0);
    same(MXDataIterCreateIter(csv, 3, new StringArray(keys), new StringArray(values), address), 0);
    made[2] = new DataIterHandle(address.getValue());

    for (DataIterHandle iterator : made) {
      int[] number = new int[1];
      IntBuffer buffer = IntBuffer.allocate(2).position(1);
      IntByReference reference = new IntByReference(-1);
      same(MXDataIterGetPadNum(iterator, number), -1);
      same(MXGetLastError().contains("Next must come first"), true);
      same(MXDataIterNext(iterator, number) + MXDataIterNext(iterator, buffer), 0);
      same(List.of(number[0], buffer.get(1), buffer.position()), List.of(1, 1, 1));
      same(MXDataIterGetPadNum(iterator, buffer) + MXDataIterGetPadNum(iterator, reference), 0);
      same(List.of(buffer.get(1), reference.getValue()), List.of(2, 2));

      long[] index = new long[5];
      long[] size = new long[1];
      same(MXDataIterGetIndex(iterator, index, size), 0);
      same(new Object[] {index, size[0]}, new Object[] {new long[] {6, 7, 8, 9, 0}, 6L});
      same(MXDataIterGetIndex(iterator, address, new LongByReference()), 0);
      same(address.getValue().getLong(40), 1L);

      NDArrayHandle data = new NDArrayHandle();
      int[] shape = new int[4];
      Memory floats = new Memory(48);
      same(MXDataIterGetData(iterator, data) + MXNDArrayGetShape(data, number, shape), 0);
      same(Arrays.copyOf(shape, number[0]), new int[] {6, 2});
      same(MXNDArraySyncCopyToCPU(data, floats, 12) + MXNDArrayFree(data), 0);
      same(floats.getFloatArray(0, 4), new float[] {6, 6.5f, 7, 7.5f});

      same(MXDataIterNext(iterator, reference) + reference.getValue(), 0);
      same(MXDataIterNext(iterator, (int[]) null), -1);
      same(MXDataIterBeforeFirst(iterator) + MXDataIterFree(iterator), 0);
      same(MXDataIterNext(iterator, number), -1);
    }
  }

  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    StringBuilder rows = new StringBuilder();
    for (int i = 0; i < 10; ++i) rows.append(i + "," + i + ".5\n");
    table = Files.writeString(folder.resolve("rows.csv"), rows).toString();
    resumes();
    viewsKeepTheirMemory();
    memoryGoesBack(folder);
    listsAndText(folder);
    mxnetOverloadsAgree();
    System.out.println("passed");
  }
}
