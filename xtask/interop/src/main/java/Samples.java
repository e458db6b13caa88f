import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.bytedeco.javacpp.BytePointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The arrays that both sides know. `tests/files/samples.rs` has the same ones. */
final class Samples {
  static final Map<String, DataType> TYPES = new LinkedHashMap<>();

  static {
    TYPES.put("bool", DataType.BOOL);
    TYPES.put("i8", DataType.BYTE);
    TYPES.put("i16", DataType.SHORT);
    TYPES.put("i32", DataType.INT);
    TYPES.put("i64", DataType.LONG);
    TYPES.put("u8", DataType.UBYTE);
    TYPES.put("u16", DataType.UINT16);
    TYPES.put("u32", DataType.UINT32);
    TYPES.put("u64", DataType.UINT64);
    TYPES.put("f16", DataType.HALF);
    TYPES.put("bf16", DataType.BFLOAT16);
    TYPES.put("f32", DataType.FLOAT);
    TYPES.put("f64", DataType.DOUBLE);
  }

  /** Returns the bits of six values: for a float, -1.5, 0.1, the largest, the smallest, -0 and 3. */
  private static long[] bits(DataType type) {
    long top = 1L << (8 * type.width() - 1);
    return switch (type) {
      case BOOL -> new long[] {1, 0, 0, 1, 1, 1};
      case HALF -> new long[] {0xbe00, 0x2e66, 0x7bff, 1, top, 0x4200};
      case BFLOAT16 -> new long[] {0xbfc0, 0x3dcd, 0x7f7f, 1, top, 0x4040};
      case FLOAT -> new long[] {0xbfc00000L, 0x3dcccccd, 0x7f7fffff, 1, top, 0x40400000};
      case DOUBLE ->
          new long[] {0xbff8L << 48, 0x3fb999999999999aL, 0x7fefffffffffffffL, 1, top, 0x4008L << 48};
      case BYTE, SHORT, INT, LONG -> new long[] {top, top - 1, -1, 0, 1, 100};
      default -> new long[] {7, -1, 2, 0, 1, 100};
    };
  }

  private static ByteBuffer memory(INDArray array) {
    long size = array.length() * array.dataType().width();
    return new BytePointer(array.data().addressPointer()).capacity(size).limit(size).asByteBuffer();
  }

  /** Returns a new array whose memory holds the six values at {@code positions}. */
  private static INDArray make(DataType type, long[] shape, char order, int... positions) {
    INDArray array = Nd4j.create(type, shape, order);
    ByteBuffer memory = memory(array);
    for (int position : positions) {
      for (int shift = 0; shift < 8 * type.width(); shift += 8) {
        memory.put((byte) (bits(type)[position] >> shift));
      }
    }
    return array;
  }

  private static INDArray rowMajor(DataType type, long... shape) {
    return make(type, shape, 'c', 0, 1, 2, 3, 4, 5);
  }

  /** Returns each layout of the values, which are always the same in row-major order. */
  static Map<String, INDArray> layouts(DataType type) {
    Map<String, INDArray> layouts = new LinkedHashMap<>();
    INDArray wide = make(type, new long[] {2, 6}, 'c', 5, 0, 5, 1, 5, 2, 0, 3, 0, 4, 0, 5);
    layouts.put("c", rowMajor(type, 2, 3));
    layouts.put("f", make(type, new long[] {2, 3}, 'f', 0, 3, 1, 4, 2, 5));
    layouts.put("view", wide.get(all(), interval(1, 2, 6)));
    layouts.put("permuted", make(type, new long[] {1, 2, 3}, 'c', 0, 2, 4, 1, 3, 5).permute(2, 0, 1));
    layouts.put("vector", rowMajor(type, 6));
    layouts.put("row", rowMajor(type, 1, 6));
    layouts.put("column", rowMajor(type, 6, 1));
    layouts.put("scalar", make(type, new long[0], 'c', 0));
    layouts.put("empty", Nd4j.create(type, 0, 3));
    if (type.isFPType()) {
      double[] special = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
      layouts.put("special", Nd4j.createFromArray(special).castTo(type));
    }
    return layouts;
  }

  /** Returns the bytes of the elements in row-major order. */
  private static byte[] bytes(INDArray array) {
    byte[] bytes = new byte[(int) array.length() * array.dataType().width()];
    if (bytes.length > 0) {
      INDArray copy = array.dup('c');
      memory(copy).get(bytes);
      copy.close();
    }
    return bytes;
  }

  static boolean sameBits(INDArray found, INDArray expected) {
    return found.dataType() == expected.dataType()
        && Arrays.equals(found.shape(), expected.shape())
        && Arrays.equals(bytes(found), bytes(expected));
  }

  private static double[] values(INDArray array) {
    // Adding zero drops the sign of a zero.
    return Arrays.stream(array.castTo(DataType.DOUBLE).dup('c').data().asDouble()).map(x -> x + 0.0).toArray();
  }

  static boolean sameValues(INDArray found, INDArray expected) {
    return Arrays.equals(found.shape(), expected.shape())
        && Arrays.equals(values(found), values(expected));
  }

  private Samples() {}
}
