import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Runs cases on ND4J or DL4J. {@code ../../src/main.rs} describes the arguments and the output. */
public final class Runner {
  /** The warm-up is longer than others', for the sake of the JIT compiler, and DL4J has the most Java. */
  private static final Map<String, Long> WARM_UP_MILLISECONDS = Map.of("nd4j", 400L, "dl4j", 2000L);
  /** These are as in {@code ../../src/trial.rs}. */
  private static final int PAUSE_MILLISECONDS = 250, PAUSED_CALLS = 5;

  public static void main(String[] arguments) throws Exception {
    String library = arguments[0], task = arguments[1], folder = arguments[2];
    System.out.println("version 1.0.0-M2.1 on Java " + Runtime.version().feature());
    for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
      String name = lines.nextLine(), id = name.split(":")[0], figure = "";
      String operationName = name.split(":")[1];
      List<INDArray> inputs = new ArrayList<>();
      for (File file; (file = numbered(folder, "inputs", id, inputs.size())).exists(); ) {
        inputs.add(Nd4j.createFromNpyFile(file));
      }
      String stem = Path.of(folder, "inputs", id).toString();
      INDArray[] x = inputs.toArray(INDArray[]::new);
      var operation =
          library.equals("dl4j") ? Networks.of(operationName, x, stem) : Operations.of(operationName, x, stem);
      if (operation != null && task.equals("time")) {
        double time = measure(operation, inputs, WARM_UP_MILLISECONDS.get(library));
        figure = String.valueOf(name.endsWith(":paused") ? measurePaused(operation, inputs) : time);
      } else if (operation != null) {
        INDArray[] results = operation.results();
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

  /** As {@code Trial::measure}, after a first call. */
  private static double measure(Operations.Operation operation, List<INDArray> inputs, long warmUpMilliseconds)
      throws Exception {
    time(operation, inputs, 1);
    long start = System.nanoTime(), count = 1;
    while (System.nanoTime() - start < warmUpMilliseconds * 1_000_000) {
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

  /** As {@code Trial::measure_paused}, once the operation is warm. */
  private static double measurePaused(Operations.Operation operation, List<INDArray> inputs)
      throws Exception {
    List<Long> samples = new ArrayList<>();
    while (samples.size() < PAUSED_CALLS) {
      Thread.sleep(PAUSE_MILLISECONDS);
      samples.add(time(operation, inputs, 1));
    }
    Collections.sort(samples);
    return samples.get(PAUSED_CALLS / 2);
  }

  private Runner() {}
}
