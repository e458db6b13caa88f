import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** A graph that is being built, with seeded inputs and the variables to check. */
final class SameDiffsGraph {
  final SameDiff sd = SameDiff.create();
  final DataType type;
  private final Map<String, INDArray> inputs = new LinkedHashMap<>();
  private final List<String> checked = new ArrayList<>();
  private final List<String> parameters = new ArrayList<>();
  private final Random random;

  SameDiffsGraph(int seed, DataType type) {
    this.random = new Random(seed);
    this.type = type;
  }

  /** Draws odd multiples of 1/32, which print briefly and lie on no function's corner. */
  private INDArray draw(int low, int high, long... shape) {
    long count = Arrays.stream(shape).reduce(1, (a, b) -> a * b);
    var values = random.ints(count, 16 * low, 16 * high).mapToDouble(n -> (n + 0.5) / 16);
    return Nd4j.createFromArray(values.toArray()).reshape(shape).castTo(type);
  }

  /** Adds a placeholder whose first length is open. */
  SDVariable input(String name, INDArray value) {
    long[] shape = value.shape().clone();
    shape[0] = -1;
    inputs.put(name, value);
    return sd.placeHolder(name, value.dataType(), shape);
  }

  SDVariable between(int low, int high, long... shape) {
    return input("in" + inputs.size(), draw(low, high, shape));
  }

  SDVariable input(long... shape) {
    return between(-2, 2, shape);
  }

  SDVariable weights(long... shape) {
    String name = "w" + parameters.size();
    parameters.add(name);
    return sd.var(name, draw(-1, 1, shape));
  }

  SDVariable integers(int... values) {
    return sd.constant(Nd4j.createFromArray(values));
  }

  SDVariable integers(int[][] values) {
    return sd.constant(Nd4j.createFromArray(values));
  }

  INDArray floats(double[]... rows) {
    return Nd4j.createFromArray(rows).castTo(type);
  }

  void check(SDVariable... variables) {
    Arrays.stream(variables).forEach(variable -> checked.add(variable.name()));
  }

  /** Checks the variable `loss`, and its gradient in each parameter. */
  void checkGradients(SDVariable loss) {
    check(loss);
    sd.setLossVariables(loss);
  }

  /**
   * Saves two arrays of bytes: `graph` is the file, and `table` has a line for each input, output
   * and gradient, with its name, type, shape and values between bars.
   */
  void save(File file) throws IOException {
    ByteBuffer buffer = sd.asFlatBuffers(false);
    byte[] graph = new byte[buffer.remaining()];
    buffer.get(graph);

    var table = new StringBuilder();
    inputs.forEach((name, value) -> table.append(line("input", name, value)));
    for (String name : checked) {
      // Some operations write over their operands.
      Map<String, INDArray> copies = new LinkedHashMap<>();
      inputs.forEach((key, value) -> copies.put(key, value.dup()));
      table.append(line("output", name, sd.outputSingle(copies, name)));
    }
    if (checked.contains("loss")) {
      Map<String, INDArray> gradients = sd.calculateGradients(inputs, parameters);
      parameters.forEach(name -> table.append(line("gradient", name, gradients.get(name))));
    }
    try (var zip = new ZipOutputStream(new FileOutputStream(file))) {
      zip.setLevel(9);
      put(zip, "graph", graph);
      put(zip, "table", table.toString().getBytes(StandardCharsets.UTF_8));
    }
  }

  private static String line(String role, String name, INDArray array) {
    double[] values =
        array.isEmpty() ? new double[0] : array.castTo(DataType.DOUBLE).dup('c').data().asDouble();
    String shape =
        Arrays.stream(array.shape()).mapToObj(Long::toString).collect(Collectors.joining(" "));
    String text = Arrays.stream(values).mapToObj(Double::toString).collect(Collectors.joining(" "));
    return String.join("|", role, name, array.dataType().name(), shape, text) + "\n";
  }

  private static void put(ZipOutputStream zip, String name, byte[] bytes) throws IOException {
    var entry = new ZipEntry(name + ".npy");
    entry.setTime(0);
    zip.putNextEntry(entry);
    String header = "{'descr': '|u1', 'fortran_order': False, 'shape': (" + bytes.length + ",)}\n";
    zip.write(new byte[] {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (byte) header.length(), 0});
    zip.write(header.getBytes(StandardCharsets.US_ASCII));
    zip.write(bytes);
  }
}
