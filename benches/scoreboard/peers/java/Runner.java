import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Runs cases on ND4J. {@code ../../src/main.rs} describes the arguments and the output. */
public final class Runner {
  /** ND4J has no complex type, and its npy reader crashes on a file of one. */
  private static final List<String> ON_COMPLEX_INPUT = List.of("fft");

  public static void main(String[] arguments) throws Exception {
    String library = arguments[0], task = arguments[1], folder = arguments[2];
    System.out.println("version 1.0.0-M2.1 on Java " + Runtime.version().feature());
    for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
      String name = lines.nextLine(), id = name.split(":")[0], figure = "";
      String operationName = name.split(":")[1];
      if (ON_COMPLEX_INPUT.contains(operationName)) {
        System.out.println(id + " ");
        continue;
      }
      List<INDArray> inputs = new ArrayList<>();
      for (File file; (file = numbered(folder, "inputs", id, inputs.size())).exists(); ) {
        inputs.add(Nd4j.createFromNpyFile(file));
      }
      String stem = Path.of(folder, "inputs", id).toString();
      var operation = Operations.of(operationName, inputs.toArray(INDArray[]::new), stem);
      if (operation != null && task.equals("time")) {
        figure = String.valueOf(measure(operation, inputs));
      } else if (operation != null) {
        INDArray[] results = operation.call();
        for (int n = 0; n < results.length; n++) {
          Nd4j.writeAsNumpy(results[n].dup('c'), numbered(folder, library, id, n));
        }
      }
      System.gc();
      System.out.println(id + " " + figure);
    }
  }

  private static File numbered(String folder, String owner, String id, int number) {
    return Path.of(folder, owner, id + "-" + number + ".npy").toFile();
  }

  /** Returns the nanoseconds of some runs. Results are freed at once, not left to the collector. */
  private static long time(Operations.Operation operation, List<INDArray> inputs, long count)
      throws Exception {
    long start = System.nanoTime();
    for (long i = 0; i < count; i++) {
      for (INDArray result : operation.call()) {
        if (result.closeable() && inputs.stream().noneMatch(input -> input.data() == result.data())) {
          result.close();
        }
      }
    }
    return System.nanoTime() - start;
  }

  /** As {@code Trial::measure}, but it warms up for longer, for the sake of the JIT compiler. */
  private static double measure(Operations.Operation operation, List<INDArray> inputs)
      throws Exception {
    long start = System.nanoTime(), count = 1;
    while (System.nanoTime() - start < 400_000_000) {
      count *= time(operation, inputs, count) < 1_000_000 ? 2 : 1;
    }
    List<Long> samples = new ArrayList<>();
    start = System.nanoTime();
    while (samples.size() < 3 || System.nanoTime() - start < 150_000_000) {
      samples.add(time(operation, inputs, count));
    }
    Collections.sort(samples);
    return (double) samples.get(samples.size() / 2) / count;
  }

  private Runner() {}
}
